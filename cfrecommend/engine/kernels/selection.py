"""Picking the best k of many scores, in compiled code.

A key is a score's bits above a reversed id, so that comparing keys also settles ties.
"""

from typing import Any

import numpy as np
from numpy import int64, uint32, uint64

from cfrecommend.engine.events import Array
from cfrecommend.engine.kernels.compiling import compiled
from cfrecommend.engine.kernels.instructions import LANES, at_least, lowest_bit

LAST_ID = 2**32 - 1


def selection_space(most: int, k: int) -> tuple[Array, tuple[Array, ...]]:
    """An array for up to that many scores, and the scratch space with which select() picks k of them."""
    scores, keys = np.zeros(most + LANES, np.float32), np.zeros(4 * k + 2 * LANES, np.int64)
    peaks = np.zeros((3 * k + 31) // 32 * 32, np.int32)
    return scores, (scores.view(np.int32), peaks, keys, *np.zeros((2, len(keys)), np.uint32))


@compiled
def select(scores: Array, ids: Array, size: Any, floor: Any, k: int, scratch: tuple[Array, ...]) -> Array:
    """The positions of the best k of scores[:size] that reach floor, which is above 0: best first, ties by id."""
    bits, peaks, keys, places, best = scratch
    for at in range(size, size + uint64(LANES)):
        scores[at] = 0
    piles = uint64(len(peaks))
    if size > piles:
        # Deal the scores into piles. If k piles each hold a score above some floor, the best k are all above it.
        for pile in range(piles):
            peaks[pile] = 0
        for start in range(uint64(0), size, piles):
            for pile in range(min(piles, size - start)):
                peaks[pile] = max(peaks[pile], bits[start + pile])
        low: Any = 0
        high: Any = 2**31 - 1
        for _ in range(14):  # which settles the exponent and six bits more
            middle, above = np.int32(high - (high - low) // 2), np.int32(0)
            for pile in range(piles):
                above = np.int32(above + (peaks[pile] >= middle))
            low, high = (middle, high) if above >= k else (low, middle - 1)
        floor = max(floor, uint32(low).view(np.float32))

    kept = uint64(0)
    for start in range(uint64(0), size, uint64(LANES)):
        passed = at_least(scores, start, floor)
        while passed:
            at = start + lowest_bit(passed)
            passed &= passed - uint64(1)
            keys[kept], places[kept] = (int64(bits[at]) << 32) + LAST_ID - ids[at], at
            kept += uint64(1)
        if kept + LANES > len(keys):
            kept, floor = prune(keys, places, int64(kept), k)
    if kept > k + k // 2:
        kept, floor = prune(keys, places, int64(kept), k)
    for at in range(kept):
        best[count_from(keys, int64(kept), keys[at] + 1)] = places[at]
    return best[: min(int64(kept), k)]


@compiled
def count_from(keys: Array, size: Any, lowest: Any) -> Any:
    count = 0
    for at in range(uint64(size)):
        count += keys[at] >= lowest
    return count


@compiled
def prune(keys: Array, places: Array, size: Any, k: int) -> tuple[Any, Any]:
    """Keeps the best k keys or a few more, with their places; returns how many, and a score that none of them is under.

    Bisection has no branch to mispredict and uses vector instructions, which makes it faster than a heap.
    """
    low = high = keys[0]
    for at in range(uint64(size)):
        low, high = min(low, keys[at]), max(high, keys[at])
    count = size
    while count > k + k // 2:
        middle = high - (high - low) // 2
        above = count_from(keys, size, middle)
        if above >= k:
            low, count = middle, above
        else:
            high = middle - 1
    kept = uint64(0)
    for at in range(uint64(size)):
        key = keys[at]
        keys[kept], places[kept] = key, places[at]
        kept += uint64(key >= low)
    return kept, uint32(low >> 32).view(np.float32)
