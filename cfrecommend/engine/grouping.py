"""Sorting and grouping by integer keys, quickly enough for ten million events."""

from collections.abc import Iterator

import numpy as np

from cfrecommend.engine.events import Array


def sort_with_order(keys: Array) -> tuple[Array, Array]:
    """Non-negative int64 keys in order, and where each came from. Equal keys keep their order."""
    bits = len(keys).bit_length()
    if int(keys.max(initial=0)).bit_length() + bits > 64:
        order = np.argsort(keys, kind="stable")
        return keys[order], order
    # numpy sorts values several times faster than it sorts indices, so each key carries its index in its low bits.
    packed = keys.view(np.uint64) << np.uint64(bits)
    packed |= np.arange(len(keys), dtype=np.uint32)
    packed.sort()
    order = (packed & np.uint64(2**bits - 1)).view(np.int64)
    packed >>= np.uint64(bits)
    return packed.view(np.int64), order


def changes(values: Array) -> Array:
    """A mask of the first entry in each run of equal values."""
    first = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=first[1:])
    return first


def grouped(column: Array, values: Array) -> Iterator[Array]:
    """The positions in the column of each of these values in turn."""
    at = np.flatnonzero(np.isin(column, values))
    at = at[np.argsort(column[at], kind="stable")]
    starts, ends = np.searchsorted(column[at], values), np.searchsorted(column[at], values, "right")
    return (at[start:end] for start, end in zip(starts, ends, strict=True))


def starts_of(lengths: Array) -> Array:
    """Where each of several lists starts when they are laid end to end, and where the last one ends."""
    starts = np.zeros(len(lengths) + 1, np.int32)
    np.cumsum(lengths, out=starts[1:])
    return starts
