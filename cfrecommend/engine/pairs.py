"""People who bought this also bought: the chance of each other product in the next order that holds this one."""

import numpy as np

from cfrecommend.engine.behaviour import scramble
from cfrecommend.engine.clock import decay
from cfrecommend.engine.events import Array, Events, Kind
from cfrecommend.engine.grouping import changes
from cfrecommend.engine.overview import Overview
from cfrecommend.engine.params import Params
from cfrecommend.engine.rows import Lists
from cfrecommend.engine.walk import Sequences, Walk

ALSO_BOUGHT = 30
REACH = 100  # In a larger order, each line is paired with a sample of the others.


def orders_of(events: Events, size: int) -> tuple[Sequences, Array]:
    """The baskets as runs of distinct products, and the time of each."""
    sold = events[events.kind == Kind.PURCHASE]
    basket = np.where(
        sold.order > 0, -sold.order.astype(np.int64), sold.shopper.astype(np.int64) << 20 | sold.time // 3600 % 2**20
    )
    order = np.lexsort((scramble(sold.item), basket, sold.shopper))
    sold, basket = sold[order], basket[order]
    new = changes(basket) | (basket == 0)
    kept = new | changes(sold.item)
    person = np.cumsum(changes(sold.shopper[new]) | (sold.shopper[new] == 0), dtype=np.int32)
    return Sequences(sold.item[kept], np.cumsum(new, dtype=np.int32)[kept] - 1, person, size), sold.time[new]


class Pairs:
    """Needs the overview, and of the baskets only those that hold the products asked about."""

    def __init__(self, baskets: tuple[Sequences, Array], params: Params, overview: Overview) -> None:
        runs, times = baskets
        self.params, self.overview = params, overview
        age, lines = overview.clock.age(times), np.diff(runs.starts)
        weight = (decay(age, overview.half_lives[2]) + 0.1 * decay(age, overview.half_lives[3])) / lines
        source = weight.astype(np.float32)[runs.run]
        self.total = np.bincount(runs.item, source, runs.size)
        self.walk = Walk(
            runs,
            source,
            np.ones(len(source), np.float32),
            np.ones(2 * REACH + 1),
            overview.listed,
            min(2, params.min_buyers),
        )

    def lists(self, items: Array) -> Lists:
        overview = self.overview
        found = self.walk.best(items, ALSO_BOUGHT)
        expected = overview.orders[items, None] * (overview.orders[found.item] / max(overview.baskets, 1))
        claimed = (found.people >= self.params.min_buyers) & (found.together > expected)
        score = found.score / np.maximum(self.total[items, None], 1e-30)
        return Lists.padded("also_bought", found.item, score, together=found.together * claimed)
