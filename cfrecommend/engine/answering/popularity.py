"""The overview, made ready for requests: what is popular overall, in each category and among shoppers with a trait."""

from functools import cached_property

import numpy as np

from cfrecommend.engine.answering.ranking import Ranking, best_first
from cfrecommend.engine.events import Array
from cfrecommend.engine.overview import COUNTS, FACTS, Overview

MOST_POPULAR = 400


class Popularity:
    def __init__(self, overview: Overview) -> None:
        self.overview = overview
        totals = overview.facts[:, :COUNTS].sum(axis=0, dtype=np.float64)
        self.per_share = (1 / np.maximum(totals, 1e-9)).astype(np.float32)[:, None]
        self.active = max(int(np.count_nonzero(overview.fact("people"))), 1)
        # For the network: each count against the average product's, rates, and times in periods.
        others = np.array([20, 20, *[10 / overview.clock.period] * 3])[:, None]
        self.units = np.concatenate([self.per_share * 10 * self.active, others], dtype=np.float32)

    def share(self, name: str) -> Array:
        """Each listed product's share of one of the counts."""
        share: Array = self.overview.fact(name) * self.per_share[FACTS.index(name)] * self.overview.listed
        return share

    @cached_property
    def best_sellers(self) -> Ranking:
        """By buyers, the recent ones counting for more."""
        scores = self.overview.fact("sold_middling") + self.overview.fact("sold_long")
        return Ranking.ranked(np.arange(len(scores), dtype=np.int32), scores * self.overview.listed, "best_seller")

    @cached_property
    def trending(self) -> Ranking:
        """By recent interest of any kind, raised by how far it is above the product's usual share."""
        now, usual = self.share("wanted_short"), self.share("wanted_long")
        doubt = 1 / self.active + min(float(self.per_share[FACTS.index("wanted_short"), 0]), 1)
        return Ranking.ranked(np.arange(len(now), dtype=np.int32), now * (now + doubt) / (usual + doubt), "trending")

    @cached_property
    def general(self) -> Array:
        """One measure of each product's popularity, to choose candidates by."""
        names = "sold_short", "sold_middling", "tried_middling", "wanted_short"
        general: Array = np.mean([self.share(name) for name in names], axis=0)
        return general

    @cached_property
    def rise(self) -> Array:
        """How each product's share of new buyers has moved: 1 if it has not, or if there are too few to tell."""
        names = "tried_short", "tried_middling", "sold_short", "sold_long"
        doubt = 0.2 / self.active + 0.5 * min(float(self.per_share[FACTS.index("sold_short"), 0]), 1)
        tried, lately, sold, usual = (self.share(name) for name in names)
        rise: Array = (((tried + lately + sold) / 3 + doubt) / (usual + doubt)) ** 0.8
        return rise

    @cached_property
    def promise(self) -> Array:
        """What the links to a product are multiplied by, to choose candidates."""
        promise: Array = self.rise * self.appeal**0.2
        return promise

    @cached_property
    def top(self) -> Array:
        return best_first(np.arange(len(self.general)), self.general)[:MOST_POPULAR]

    @cached_property
    def appeal(self) -> Array:
        """Popularity, with a little for every listed product, so that a new one can be found in its category."""
        appeal: Array = (self.general + np.float32(0.2 / self.active)) * self.overview.listed
        return appeal

    @cached_property
    def categories(self) -> tuple[Array, Array, Array, Array]:
        """Each product's category, renumbered, and share of it; all products by category; and where each starts."""
        ids, category = np.unique(np.append(self.overview.category, 0), return_inverse=True)
        category = category[:-1]
        share = self.appeal / np.maximum(np.bincount(category, self.appeal), 1e-30)[category] * (category > 0)
        order = np.lexsort((-self.appeal, category))
        return category, share.astype(np.float32), order, np.searchsorted(category[order], np.arange(len(ids) + 1))

    def tastes_of(self, items: Array) -> Array:
        """A row for each product, of zeros if it has no vector."""
        row_of, table = self._tastes
        return table.take(row_of.take(items), axis=0)

    def taste_cosines(self, first: Array, second: Array) -> Array:
        """For many pairs of products; 0 unless both have a vector."""
        row_of, _ = self._tastes
        both = np.flatnonzero((row_of[first] > 0) & (row_of[second] > 0))
        cosines = np.zeros(len(first), np.float32)
        cosines[both] = np.einsum("ij,ij->i", self.tastes_of(first[both]), self.tastes_of(second[both]))
        return cosines

    @cached_property
    def _tastes(self) -> tuple[Array, Array]:
        items, tastes = self.overview.taste_items, self.overview.tastes
        row_of = np.zeros(max(len(self.overview), items.max(initial=0) + 1), np.intp)
        row_of[items] = np.arange(1, len(items) + 1)
        return row_of, np.pad(tastes, ((1, 0), (0, 0))).astype(np.float32)

    def of_traits(self, traits: Array) -> tuple[Array, Array]:
        """Products, perhaps repeated, and their mean share among shoppers with these traits."""
        known = self.overview.traits
        if not len(traits) or not len(known):
            return np.zeros(0, np.int32), np.zeros(0, np.float32)
        at = np.minimum(np.searchsorted(known, traits), len(known) - 1)
        at = at[known[at] == traits]
        return self.overview.trait_items[at].ravel(), self.overview.trait_shares[at].ravel() / max(len(at), 1)
