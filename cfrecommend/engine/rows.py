"""A row: one product's or shopper's named lists, packed into bytes for one database column.

The bytes are a checksum, the length of each list, and the lists' entries, all little-endian.
"""

import struct
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Self

import numpy as np

from cfrecommend.engine.events import Array

LINK = np.dtype([("item", "<i4"), ("score", "<f4")])
PAIR = np.dtype([("item", "<i4"), ("score", "<f4"), ("together", "<i4")])
# The row's product and `others` (padded with 0) lead to `item`.
RULE = np.dtype([("item", "<i4"), ("others", "<i4", 3), ("count", "<i4"), ("confidence", "<f4"), ("lift", "<f4")])

LISTS = {
    "also_bought": PAIR,  # pairs that may be claimed as bought together
    "also_viewed": LINK,
    "similar": LINK,  # by category and text
    "rules": RULE,
    "related": LINK,  # wanted by the same shoppers, at any time
    "next": LINK,  # wanted at about the same time, or soon after
    "ease": LINK,
    "item_based": LINK,
    "similar_shoppers": LINK,  # in a shopper's row; its items are shoppers
    "user_based": LINK,  # in a shopper's row; what those shoppers liked
}
_LENGTHS = struct.Struct(f"<{len(LISTS)}H")
# Seeding the checksum with the layout makes a row of another layout unreadable, where it would be misread.
_SEED = zlib.crc32(repr([(name, dtype.descr) for name, dtype in LISTS.items()]).encode())
_SIZES = [dtype.itemsize for dtype in LISTS.values()]

Row = dict[str, Array]


@dataclass(frozen=True)
class Lists:
    """One list for each of several rows: row r's is entries[starts[r] : starts[r + 1]], best first."""

    starts: Array
    entries: Array

    @classmethod
    def of(cls, name: str, starts: Array, **columns: Array) -> Self:
        entries = np.zeros(starts[-1], LISTS[name])
        for column, values in columns.items():
            entries[column] = values
        return cls(starts, entries)

    @classmethod
    def padded(cls, name: str, item: Array, score: Array, **more: Array) -> Self:
        """From arrays of shape (rows, k), leaving out the entries whose score is not above 0."""
        kept = score > 0
        starts = np.concatenate([[0], np.cumsum(kept.sum(axis=1))])
        return cls.of(
            name, starts, **{key: table[kept] for key, table in {"item": item, "score": score, **more}.items()}
        )

    def __getitem__(self, row: int) -> Array:
        return self.entries[self.starts[row] : self.starts[row + 1]]


def pack(row: Mapping[str, Array]) -> bytes:
    """One row. Lists that are left out are empty."""
    return next(pack_all({name: Lists(np.array([0, len(entries)]), entries) for name, entries in row.items()}, 1))


def pack_all(lists: Mapping[str, Lists], count: int) -> Iterator[bytes]:
    """That many rows at once."""
    lengths = np.zeros((count, len(LISTS)), "<u2")
    pieces = []
    for at, (name, dtype) in enumerate(LISTS.items()):
        if name in lists:
            lengths[:, at] = np.diff(lists[name].starts)
            data = lists[name].entries.astype(dtype, copy=False).tobytes()
            pieces.append((data, (lists[name].starts * dtype.itemsize).tolist()))
    for row in range(count):
        body = b"".join([lengths[row].tobytes(), *[data[starts[row] : starts[row + 1]] for data, starts in pieces]])
        yield _checksum(body) + body


def split(data: bytes) -> dict[str, bytes]:
    """Each list's entries, still as bytes. Raises ValueError if the row is damaged."""
    body = bytes(data[4:])
    if len(body) < _LENGTHS.size or data[:4] != _checksum(body):
        raise ValueError("This row is damaged, or was written by another version. Rebuild to replace it.")
    sizes = [length * size for length, size in zip(_LENGTHS.unpack_from(body), _SIZES, strict=True)]
    bounds = pairwise(accumulate(sizes, initial=_LENGTHS.size))
    return {name: body[start:end] for name, (start, end) in zip(LISTS, bounds, strict=True)}


def unpack(data: bytes) -> Row:
    """Every list, as a read-only structured array. Raises ValueError if the row is damaged."""
    return {name: np.frombuffer(entries, LISTS[name]) for name, entries in split(data).items()}


def one_list(data: bytes | None, name: str) -> Array:
    """That list of a row, and an empty one if there is no row."""
    return np.frombuffer(b"" if data is None else split(data)[name], LISTS[name])


def spans(rows: Sequence[bytes]) -> dict[str, Array]:
    """For each list, the bytes at which it starts and ends in each of many rows. It checks none of them."""
    lengths = np.frombuffer(b"".join([row[4 : 4 + _LENGTHS.size] for row in rows]), "<u2").reshape(-1, len(LISTS))
    sizes = lengths * np.array(_SIZES)
    ends = 4 + _LENGTHS.size + np.cumsum(sizes, axis=1)
    return {name: np.column_stack([ends[:, at] - sizes[:, at], ends[:, at]]) for at, name in enumerate(LISTS)}


def _checksum(body: bytes) -> bytes:
    return zlib.crc32(body, _SEED).to_bytes(4, "little")
