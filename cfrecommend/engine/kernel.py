"""The compiled pass behind every list of neighbours: multiply one row, score what it touches, keep the best.

Indices are unsigned, which spares numba a test for negative ones on each access. An argument that is None removes its
branches when the code is compiled, so sets pay nothing for values, and cosine nothing for Pearson.
"""

from typing import Any

import numpy as np
from numpy import float32, int64, uint32, uint64

from cfrecommend.engine.compiling import compiled, prefetch
from cfrecommend.engine.events import Array

SHARED_COSINE, PEARSON, EUCLIDEAN = range(3)
AHEAD = 8  # how many entries early a row of the right matrix is requested from memory
LAST_ID = 2**32 - 1


@compiled
def best_of_rows(
    rows: Array,
    left: tuple[Array, Array, Array],
    right: tuple[Array, Array],
    values: Any,
    moments: Any,
    scales: tuple[Array, Array],
    limits: tuple[Any, Any, Any, bool, int],
    scratch: tuple[Array, Array, Array, Array, Array],
    out: tuple[Array, Array, Array],
) -> None:
    """Fills out with the columns, scores and overlaps of the best entries in these rows of left @ right."""
    left_start, left_column, left_value = left
    right_start, right_column = right
    row_scale, column_scale = scales
    threshold, min_overlap, shrinkage, skip_self, measure = limits
    sums, touched, keys, overlaps, score_of_key = scratch
    ids, scores, shared = out
    k, one = ids.shape[1], uint64(1)
    stride = uint64(1 if values is None else 2)  # Each column's overlap, and then its dot product, lie side by side.

    for place in range(len(rows)):
        row = rows[place]
        found = uint64(0)
        end = int64(left_start[row + 1])
        for entry in range(int64(left_start[row]), end):
            if entry + 2 * AHEAD < end:
                prefetch(right_start, left_column[entry + 2 * AHEAD])
            if entry + AHEAD < end:
                soon = right_start[left_column[entry + AHEAD]]
                prefetch(right_column, soon)
                if values is not None:
                    prefetch(values, soon)
            middle = left_column[entry]
            for at in range(uint64(right_start[middle]), uint64(right_start[middle + one])):
                column = right_column[at]
                overlap = sums[column * stride]
                touched[found] = column
                found += uint64(overlap == 0)
                sums[column * stride] = overlap + float32(1)
                if moments is not None:
                    _add_moments(moments, column, left_value[entry], values[at])
                elif values is not None:
                    sums[column * stride + one] += left_value[entry] * values[at]

        kept, floor = uint64(0), threshold
        for at in range(found):
            column = touched[at]
            overlap = total = sums[column * stride]
            sums[column * stride] = 0
            if moments is not None:
                total = _from_moments(moments, column, overlap, measure)
            elif values is not None:
                total = sums[column * stride + one]
                sums[column * stride + one] = 0
            score = total * row_scale[row] * column_scale[column] * (overlap / (overlap + shrinkage))
            # A key is a score's bits above a reversed id, so that comparing keys also settles ties.
            keys[kept] = LAST_ID - column
            score_of_key[kept + kept + one] = score
            overlaps[kept] = overlap
            kept += uint64((score >= floor) & (overlap >= min_overlap) & ((column != row) | (not skip_self)))
            if kept == len(keys):
                kept, floor = prune(keys, overlaps, int64(kept), k)
        if kept > k + k // 2:
            kept, floor = prune(keys, overlaps, int64(kept), k)

        for at in range(kept):
            rank = count_from(keys, int64(kept), keys[at] + 1)
            if rank < k:
                ids[place, rank] = LAST_ID - (keys[at] & LAST_ID)
                scores[place, rank] = score_of_key[at + at + one]
                shared[place, rank] = overlaps[at]


@compiled
def count_from(keys: Array, size: Any, lowest: Any) -> Any:
    count = 0
    for at in range(uint64(size)):
        count += keys[at] >= lowest
    return count


@compiled
def prune(keys: Array, overlaps: Array, size: Any, k: int) -> tuple[Any, Any]:
    """Keeps the best k keys or a few more; returns how many, and a score that none of them is under.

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
        keys[kept], overlaps[kept] = key, overlaps[at]
        kept += uint64(key >= low)
    return kept, uint32(low >> 32).view(np.float32)


@compiled
def _add_moments(moments: Array, column: int, first: float, second: float) -> None:
    a, b = np.float64(first), np.float64(second)
    moments[column, 0] += a
    moments[column, 1] += b
    moments[column, 2] += a * a
    moments[column, 3] += b * b
    moments[column, 4] += a * b


@compiled
def _from_moments(moments: Array, column: int, overlap: float, measure: int) -> Any:
    """A measure over shared entries, from their sums, which it clears."""
    a, b, aa, bb, ab = (
        moments[column, 0],
        moments[column, 1],
        moments[column, 2],
        moments[column, 3],
        moments[column, 4],
    )
    for at in range(5):
        moments[column, at] = 0
    if measure == EUCLIDEAN:
        return float32(1 / (1 + np.sqrt(max(aa + bb - 2 * ab, 0.0))))
    rounding = 1e-12 * aa, 1e-12 * bb  # What is left of a variance of zero.
    if measure == PEARSON:
        aa, bb, ab = aa - a * a / overlap, bb - b * b / overlap, ab - a * b / overlap
    if aa <= rounding[0] or bb <= rounding[1] or ab * ab <= 1e-18 * aa * bb:
        return float32(0)
    return float32(ab / np.sqrt(aa * bb))
