"""People who bought this also bought: the products likeliest to be in the next order that holds this one."""

from dataclasses import dataclass

import numpy as np

from cfrecommend.engine.answering.popularity import Popularity
from cfrecommend.engine.clock import decay
from cfrecommend.engine.events import Array
from cfrecommend.engine.kernels.walk import Found, Walk
from cfrecommend.engine.modelling.orders import Orders
from cfrecommend.engine.overview import Overview
from cfrecommend.engine.params import Params
from cfrecommend.engine.rows import Lists
from cfrecommend.engine.weights import FIXED_PAIR

TRIED, KEPT = 40, 30
REACH = 600  # In a larger order, each line is paired only with that many on either side.
STAPLE = 0.001  # what is left of the score of a product that is in most orders anyway


@dataclass(frozen=True)
class Partners:
    """The products most often bought with each of some products."""

    found: Found
    claimed: Array  # whether the pair has enough buyers, and is commoner than chance would make it
    # (products, TRIED, FIXED_PAIR): the logarithms of the pair's confidence within orders and within whole histories,
    # the cosine of their tastes, whether it is claimed, and the partner's sales.
    features: Array


class Pairs:
    """Needs the overview, and of the orders only those that hold the products asked about."""

    def __init__(self, orders: Orders, params: Params, overview: Overview) -> None:
        self.params, self.overview, self.popularity = params, overview, Popularity(overview)
        age, (_, _, middling, long) = overview.clock.age(orders.time), overview.half_lives
        weights = orders.weights(decay(age, 2 * long) + decay(age, middling) / 2, damping=0.6)
        self.total = np.bincount(orders.runs.item, weights, len(overview))
        self.scale = np.exp(overview.sales @ FIXED_PAIR[4:])
        alike, everywhere = np.ones(len(weights), np.float32), np.ones(2 * REACH + 1)
        fewest = min(2, params.min_buyers)  # so that one person's orders never show
        self.walk = Walk(orders.runs, weights, alike, everywhere, self.scale * overview.listed, fewest)

    def partners(self, items: Array, related: Lists) -> Partners:
        """related holds those products' lists of that name."""
        overview, found = self.overview, self.walk.best(items, TRIED)
        of, share = overview.orders[items, None], np.minimum(overview.orders / max(overview.baskets, 1), 1)
        by_chance = of * share[found.item]
        spread = np.sqrt(by_chance * (1 - share[found.item]) * (1 - share[items, None]))
        claimed = (found.people >= self.params.min_buyers) & (found.together > by_chance + spread + 1e-6)

        row, column = np.nonzero(found.item)
        other = found.item[row, column]
        tastes = self.popularity.taste_cosines(items[row], other)
        confidence = found.score[row, column] / self.scale[other] / self.total[items[row]]
        columns = np.log(confidence), np.log(_looked_up(related, row, other)), tastes, claimed[row, column]
        features = np.zeros((*found.item.shape, len(FIXED_PAIR)), np.float32)
        features[row, column] = np.column_stack([*columns, overview.sales[other]])
        return Partners(found, claimed, features)

    def lists(self, items: Array, related: Lists) -> Lists:
        """Best first. `together` is 0 for a pair that may not be claimed."""
        partners = self.partners(items, related)
        found, claimed, orders = partners.found, partners.claimed, self.overview.orders[partners.found.item]
        # What most baskets hold, such as a carrier bag, goes only with a product that explains most of its sales.
        staple = (2 * orders > self.overview.baskets) & ~(claimed & (2 * found.together >= orders))
        score = np.exp((partners.features * self.overview.weights.pair).sum(axis=2)) * (found.item > 0)
        score = (score * np.where(staple, STAPLE, 1)).astype(np.float32)
        order = np.argsort(found.item - (score.view(np.int32).astype(np.int64) << 32), axis=1)[:, :KEPT]
        tables = found.item, score, found.together * (claimed & ~staple)
        item, score, together = (np.take_along_axis(table, order, 1) for table in tables)
        return Lists.padded("also_bought", item, score, together=together)


def _looked_up(lists: Lists, row: Array, item: Array) -> Array:
    """Each item's score in its row's list; a little under the list's last if it is not there, or 1 in an empty list."""
    lengths = np.diff(lists.starts)
    keys = np.append((np.arange(len(lengths)).repeat(lengths) << 32) + lists.entries["item"], 2**62)
    scores, order, wanted = np.append(lists.entries["score"], 1), np.argsort(keys), (row << 32) + item
    at = order[np.searchsorted(keys[order], wanted)]
    last = np.where(lengths > 0, 0.8 * scores[lists.starts[1:] - 1], 1)
    return np.where(keys[at] == wanted, scores[at], last[row])
