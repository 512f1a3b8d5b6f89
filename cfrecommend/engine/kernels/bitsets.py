"""Compiled sets of baskets, one bit for each, on which both kinds of rule mining count."""

from typing import Any

import numpy as np
from numpy import uint64

from cfrecommend.engine.events import Array
from cfrecommend.engine.kernels.compiling import compiled
from cfrecommend.engine.kernels.instructions import popcount, prefetch


@compiled
def bitsets_of(holders: Array, baskets: tuple[Array, Array], partners: Array, slots: Array) -> Array:
    """Bit j of row p tells whether basket holders[j] has partners[p]. The row after the last partner's is not used.

    slots is scratch space with a zero for each product, and is left so.
    """
    starts, items = baskets
    bits = np.zeros((len(partners) + 1, (len(holders) + 63) // 64), np.uint64)
    for at in range(len(partners)):
        slots[partners[at]] = len(partners) - at
    for at in range(len(holders)):
        if at + 8 < len(holders):
            prefetch(items, starts[holders[at + 8]])
        basket, word, bit = holders[at], uint64(at >> 6), uint64(1) << uint64(at & 63)
        for entry in range(uint64(starts[basket]), uint64(starts[basket + uint64(1)])):
            # Any other product marks the spare row, which is cheaper than testing for it.
            bits[uint64(len(partners) - slots[items[entry]]), word] |= bit
    for at in range(len(partners)):
        slots[partners[at]] = 0
    return bits


@compiled
def count_both(first: Array, row: Any, second: Array, other: Any) -> Any:
    """How many baskets are in both first[row] and second[other]."""
    count = 0
    for word in range(uint64(first.shape[1])):
        count += popcount(first[uint64(row), word] & second[uint64(other), word])
    return count
