"""Baskets: the sets of products that were bought together."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from cfrecommend.engine.events import Array, Events, Kind
from cfrecommend.engine.grouping import changes, sort_with_order

VISIT_GAP = 3600  # A shopper's purchases without an order form one basket until this many seconds pass between two.


@dataclass(frozen=True)
class Baskets:
    matrix: csr_array  # (baskets, products), all ones; one buyer's baskets are adjacent
    buyer: Array  # a number for each basket's buyer; each guest's order is taken as another buyer's

    @classmethod
    def of(cls, events: Events, size: int, by: str = "order") -> Self:
        """One basket for each order, or with by="shopper" for all that each shopper ever bought."""
        bought = purchases(events)
        numbers, order = sort_with_order(basket_numbers(bought, by))
        first = changes(numbers)
        shopper = bought.shopper[order[first]].astype(np.int64)
        buyer, place = sort_with_order(np.where(shopper > 0, shopper, 2**31 + np.arange(len(shopper))))
        starts = np.append(np.flatnonzero(first), len(order)).astype(np.int32)
        ones = np.ones(len(order), np.float32)
        matrix = csr_array((ones, bought.item[order], starts), shape=(len(shopper), size))[place]
        matrix.sum_duplicates()
        matrix.data[:] = 1
        return cls(matrix, buyer)

    def without_large(self, most: int) -> Self:
        """Only the baskets that hold at most this many products."""
        kept = np.diff(self.matrix.indptr) <= most
        return self if kept.all() else type(self)(self.matrix[kept], self.buyer[kept])


def purchases(events: Events) -> Events:
    """The purchases that can be placed in a basket, since they have an order or a shopper."""
    chosen = (events.kind == Kind.PURCHASE.value) & ((events.order > 0) | (events.shopper > 0))
    return events if chosen.all() else events[np.flatnonzero(chosen)]


def basket_numbers(bought: Events, by: str = "order") -> Array:
    """For each of purchases(events), a number that it shares with the rest of its basket."""
    numbers = bought.order.astype(np.int64)
    unused = int(numbers.max(initial=0)) + 1
    if by == "shopper":
        return np.where(bought.shopper > 0, bought.shopper.astype(np.int64) + unused, numbers)
    loose = np.flatnonzero(numbers == 0)
    if len(loose):
        seconds = bought.time[loose] - bought.time[loose].min()
        # One time line, on which each shopper's purchases begin well after the end of the previous shopper's.
        span = int(seconds.max()) + 2 * VISIT_GAP
        moments, order = sort_with_order(bought.shopper[loose].astype(np.int64) * span + seconds)
        numbers[loose[order]] = unused + np.cumsum(np.diff(moments, prepend=moments[0]) > VISIT_GAP)
    return numbers
