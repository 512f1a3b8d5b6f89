"""People who bought this also bought: the chance of each other product in the next order that holds this one."""

import numpy as np

from cfrecommend.engine.baskets import basket_numbers, purchases
from cfrecommend.engine.clock import decay
from cfrecommend.engine.events import Array, Events
from cfrecommend.engine.grouping import changes, sort_with_order
from cfrecommend.engine.overview import Overview
from cfrecommend.engine.params import Params
from cfrecommend.engine.rows import Lists
from cfrecommend.engine.walk import MOST_PLACES, Sequences, Walk

ALSO_BOUGHT = 30
REACH = 100  # In a larger order, each line is paired only with that many on either side.
UNCLAIMED, STAPLE = 0.7, 0.02  # what is left of the score of such a pair


def orders_of(events: Events, size: int) -> tuple[Sequences, Array]:
    """The baskets as runs of distinct products, and the time of each."""
    sold = purchases(events)
    keys, order = sort_with_order(basket_numbers(sold) * size + sold.item)
    new = changes(keys // size)
    kept, first = changes(keys), np.flatnonzero(new)
    shopper, time = sold.shopper[order[first]].astype(np.int64), np.minimum.reduceat(sold.time[order], first)
    buyer, by_buyer = sort_with_order(np.where(shopper > 0, shopper, 2**31 + np.arange(len(shopper))))
    place = np.empty(len(first), np.int64)
    place[by_buyer] = np.arange(len(first))
    run, by_run = sort_with_order(place[np.cumsum(new)[kept] - 1])
    person = np.cumsum(changes(buyer), dtype=np.int32)
    return Sequences(sold.item[order[kept][by_run]], run.astype(np.int32), person, size), time[by_buyer]


class Pairs:
    """Needs the overview, and of the baskets only those that hold the products asked about."""

    def __init__(self, baskets: tuple[Sequences, Array], params: Params, overview: Overview) -> None:
        runs, times = baskets
        self.params, self.overview = params, overview
        age, lines = overview.clock.age(times), np.diff(runs.starts)
        _, _, middling, long = overview.half_lives
        # A large order says little about any pair, and neither do many orders from one buyer.
        weight = (decay(age, 2 * long) + 0.5 * decay(age, middling)) * (lines + 3.0) ** -0.8
        weight *= np.bincount(runs.person)[runs.person] ** -0.2
        source = weight.astype(np.float32)[runs.run]
        self.total = np.bincount(runs.item, source, runs.size)
        self.prior = 2.0 * 10**-0.8
        shares = overview.facts[:, :4] / np.maximum(overview.facts[:, :4].sum(axis=0), 1e-9)
        shares += 0.4 / max(np.count_nonzero(overview.orders), 1) + 1.0 / np.maximum(
            overview.facts[:, :4].sum(axis=0), 1
        )
        self.rise = np.prod((shares[:, :3] / shares[:, 3:]) ** np.array([0.1, 0.35, 0.5]), axis=1)
        scale, ones = overview.listed * self.rise, np.ones(len(source), np.float32)
        self.walk = Walk(runs, source, ones, np.ones(2 * REACH + 1), scale, min(2, params.min_buyers))

    def lists(self, items: Array) -> Lists:
        """Best first. `together` is 0 for a pair with too few buyers to claim, or no more than chance would give."""
        orders, baskets = self.overview.orders, max(self.overview.baskets, 1)
        found = self.walk.best(items, ALSO_BOUGHT)
        together, walked = found.together, np.minimum(orders[items, None], MOST_PLACES)
        share = np.minimum(orders[found.item] / baskets, 1)
        spread = np.sqrt(walked * share * (1 - share) * np.maximum(1 - walked / baskets, 0))
        claimed = (found.people >= self.params.min_buyers) & (together > walked * share + spread + 1e-6)
        scale = orders[items, None] / np.maximum(walked, 1)
        together = np.rint(together * scale)
        # What most baskets hold, such as a carrier bag, goes only with a product that explains most of its sales.
        staple = (share > 0.5) & ~(claimed & (2 * together >= orders[found.item]))
        score = (found.score * scale + self.prior * share * (found.score > 0)) / (self.total[items, None] + self.prior)
        score = (score * np.select([staple, claimed], [STAPLE, 1], UNCLAIMED)).astype(np.float32)
        order = np.argsort(found.item - (score.view(np.int32).astype(np.int64) << 32), axis=1)
        item, score, together = (
            np.take_along_axis(t, order, 1) for t in (found.item, score, together * (claimed & ~staple))
        )
        return Lists.padded("also_bought", item, score, together=together)
