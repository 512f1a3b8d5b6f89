"""Baskets, laid out for walking, and what they say about how each product sells."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from cfrecommend.engine.clock import Clock, decay
from cfrecommend.engine.events import Array, Events
from cfrecommend.engine.grouping import changes, sort_with_order
from cfrecommend.engine.kernels.walk import Sequences
from cfrecommend.engine.modelling.baskets import basket_numbers, purchases

MOST_ORDERS = 8  # One buyer's orders of a product count, together, as no more than this many.


@dataclass(frozen=True)
class Orders:
    runs: Sequences  # each basket's distinct products
    time: Array  # of each basket

    @classmethod
    def of(cls, events: Events, size: int) -> Self:
        sold = purchases(events)
        keys, order = sort_with_order(basket_numbers(sold) * size + sold.item)
        new = changes(keys // size)
        kept, first = changes(keys), np.flatnonzero(new)
        shopper = np.maximum.reduceat(sold.shopper[order], first).astype(np.int64)
        buyer, by_buyer = sort_with_order(np.where(shopper > 0, shopper, 2**31 + np.arange(len(shopper))))
        place = np.empty(len(first), np.int64)
        place[by_buyer] = np.arange(len(first))
        run, by_run = sort_with_order(place[np.cumsum(new)[kept] - 1])
        person = np.cumsum(changes(buyer), dtype=np.int32)
        runs = Sequences(sold.item[order[kept][by_run]], run.astype(np.int32), person, size)
        return cls(runs, np.minimum.reduceat(sold.time[order], first)[by_buyer])

    def __len__(self) -> int:
        return len(self.time)

    @cached_property
    def holding(self) -> Array:
        """How many baskets hold each product."""
        return np.diff(self.runs.places[0])

    def weights(self, by_basket: Array, damping: float) -> Array:
        """A weight for each line: its basket's, marked down if that is large or is one of its buyer's many."""
        by_basket = by_basket * (np.diff(self.runs.starts) + 3.0) ** -damping
        weights: Array = by_basket.astype(np.float32)[self.runs.run] * self._fair
        return weights

    def sales(self, clock: Clock, half_lives: Array) -> Array:
        """(products, SALES): the logarithm of each one's share of sales against the average product's.

        First of all orders, briefly and in the long run; then mostly of small ones, over the three longer half-lives.
        """
        left = decay(clock.age(self.time), half_lives[:, None])
        kinds = (0, 0), (3, 0), (1, 0.8), (2, 0.8), (3, 0.8)
        sums = np.array([np.bincount(self.runs.item, self.weights(left[h], d), self.runs.size) for h, d in kinds]).T
        sold = max(int(np.count_nonzero(self.holding)), 1)
        doubt = 0.3 + sold / (left[1].sum() + 1) / 10  # The fewer orders there are, the less a difference means.
        logs: Array = np.log((sums * sold / np.maximum(sums.sum(axis=0), 1e-30) + doubt) / (1 + doubt))
        return logs.astype(np.float16)

    @cached_property
    def _fair(self) -> Array:
        runs, places = self.runs, self.runs.places[1]
        group = np.cumsum(changes(runs.item[places]) | changes(runs.person[runs.run[places]]))
        fair = np.empty(len(places), np.float32)
        fair[places] = np.minimum(MOST_ORDERS / np.bincount(group)[group], 1)
        return fair
