"""Frequent itemsets, by Eclat (Zaki 2000).

Each itemset is found once, under its rarest product and among that product's baskets only, so the bitsets are short.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy import uint64
from scipy.sparse import csr_array

from cfrecommend.engine.events import Array
from cfrecommend.engine.kernels.bitsets import bitsets_of, count_both
from cfrecommend.engine.kernels.compiling import compiled, in_threads
from cfrecommend.engine.kernels.instructions import lowest_bit, prefetch
from cfrecommend.engine.kernels.similarity import even_parts, unsigned


class TooManyRules(ValueError):
    def __init__(self, limit: int, what: str) -> None:
        super().__init__(
            f"These thresholds give more than {limit:,} {what}. Raise the minimum support or lower the maximum size."
        )


@dataclass(frozen=True)
class Level:
    """The itemsets of one size. Each adds a product to one of the level before, and they are in order of the two."""

    parent: Array  # a position in the level before; 0 for single products
    last: Array  # the product added, as its position in the first level
    count: Array  # baskets that hold the whole set


def frequent_itemsets(baskets: csr_array, min_count: int, max_size: int, limit: int) -> tuple[Array, list[Level]]:
    """The products that are in min_count baskets or more, rarest first, and the levels of sets that are.

    Raises TooManyRules as soon as it has found more than limit sets of several products.
    """
    counts = np.bincount(baskets.indices, minlength=baskets.shape[1])
    products = np.argsort(counts, kind="stable")[np.count_nonzero(counts < min_count) :]
    levels = [Level(np.zeros(len(products), np.int64), np.arange(len(products)), counts[products])]
    if max_size < 2 or not len(products):
        return products, levels
    holders = baskets.T.tocsr()[products]
    by_product, by_basket = unsigned(holders), unsigned(holders.T.tocsr())
    # The subsets of any larger set would pass the limit by themselves.
    depth = min(max_size, limit.bit_length() + 2)
    sizes: list[int] = []

    def mine(part: slice) -> Array:
        found = np.empty((max(limit + 1 - sum(sizes), 0), 4), np.int32)
        size = _mine(int(part.start), int(part.stop), by_product, by_basket, min_count, depth, found)
        sizes.append(size)
        if sum(sizes) > limit:
            raise TooManyRules(limit, "frequent sets of products")
        return found[:size].T.copy()

    size, rarest, last, count = np.hstack(in_threads(mine, even_parts(levels[0].count)))
    for length in range(2, int(size.max(initial=0)) + 1):
        at = np.flatnonzero(size == length)
        # Sets come depth first, so a set's parent is the latest one that is smaller by a product.
        parent = rarest[at] if length == 2 else np.cumsum(size == length - 1, dtype=np.int32)[at] - 1
        levels.append(Level(parent, last[at], count[at]))
    return products, levels


@compiled
def _mine(
    first: int,
    end: int,
    by_product: tuple[Array, Array],
    by_basket: tuple[Array, Array],
    min_count: int,
    max_size: int,
    found: Array,
) -> int:
    """Lists (size, rarest product, last product, count) for the sets led by these products, until found is full."""
    width = len(by_product[0]) - 1
    together, partners = np.zeros(width, np.int64), np.zeros(width, np.int64)
    frequent = np.zeros(width // 64 + 1, np.uint64)
    # For each depth of the search: the partners that may be added, their counts, how many, and which is next.
    choices, counts = np.zeros((max_size, width), np.int64), np.zeros((max_size, width), np.int64)
    lengths, cursor = np.zeros(max_size, np.int64), np.zeros(max_size, np.int64)
    size = 0
    for rarest in range(first, end):
        holders = by_product[1][by_product[0][rarest] : by_product[0][rarest + 1]]
        length = _find_partners(rarest, holders, by_basket, min_count, together, frequent, partners)
        for at in range(length):
            choices[0, at], counts[0, at] = at, together[partners[at]]
            together[partners[at]] = 0
        deeper = max_size > 2 and length > 1
        bits = bitsets_of(holders[: len(holders) * deeper], by_basket, partners[:length], together)
        prefixes = np.zeros((max_size, bits.shape[1]), np.uint64)

        depth, lengths[0], cursor[0] = 0, length, 0
        while depth >= 0:
            at = cursor[depth]
            if at == lengths[depth]:
                depth -= 1
                continue
            if size == len(found):
                return size
            cursor[depth] += 1
            chosen = choices[depth, at]
            found[size, 0], found[size, 1] = depth + 2, rarest
            found[size, 2], found[size, 3] = partners[chosen], counts[depth, at]
            size += 1
            if depth + 2 < max_size:
                for word in range(bits.shape[1]):
                    prefixes[depth, word] = bits[chosen, word] & (prefixes[depth - 1, word] if depth else ~uint64(0))
                here, below, length = uint64(depth), uint64(depth + 1), 0
                for later in range(uint64(at + 1), uint64(lengths[depth])):
                    count = count_both(prefixes, depth, bits, choices[here, later])
                    choices[below, uint64(length)], counts[below, uint64(length)] = choices[here, later], count
                    length += count >= min_count
                depth += 1
                lengths[depth], cursor[depth] = length, 0
    return size


@compiled
def _find_partners(
    rarest: int, holders: Array, by_basket: Any, min_count: int, together: Array, frequent: Array, partners: Array
) -> int:
    """Lists, in order, the commoner products that are often enough in these baskets; returns how many.

    Their counts are left in together. frequent is a scratch bitset, which puts them in order without a sort.
    """
    starts, items = by_basket
    touched, one = uint64(0), uint64(1)
    for at in range(len(holders)):
        if at + 8 < len(holders):
            prefetch(items, starts[holders[at + 8] + one])
        entry = starts[holders[at] + one] - one
        while items[entry] != rarest:  # A basket is in order, so the commoner products are at its end.
            partners[touched] = items[entry]
            touched += uint64(together[items[entry]] == 0)
            together[items[entry]] += 1
            entry -= one
    for at in range(touched):
        partner = uint64(partners[at])
        often = together[partner] >= min_count
        frequent[partner >> uint64(6)] |= uint64(often) << (partner & uint64(63))
        together[partner] *= often
    length = 0
    for at in range(uint64(rarest >> 6), uint64(len(frequent))):
        while frequent[at]:
            partners[length] = uint64(64) * at + lowest_bit(frequent[at])
            frequent[at] &= frequent[at] - one
            length += 1
    return length
