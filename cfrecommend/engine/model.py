"""One build: the overview and every row, from a shop's events."""

from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np

from cfrecommend.engine import demand, rows
from cfrecommend.engine.behaviour import worth
from cfrecommend.engine.bundles import Bundles
from cfrecommend.engine.clock import Clock
from cfrecommend.engine.events import Array, Shop
from cfrecommend.engine.learned import Learned
from cfrecommend.engine.links import Links
from cfrecommend.engine.overview import Overview
from cfrecommend.engine.pairs import Pairs, orders_of
from cfrecommend.engine.params import Params
from cfrecommend.engine.ranker import Ranker
from cfrecommend.engine.ratings import ItemNeighbours, Ratings
from cfrecommend.engine.shoppers import ShopperNeighbours
from cfrecommend.engine.text import Likeness
from cfrecommend.engine.touches import Touches
from cfrecommend.engine.traits import favourites

Rule = tuple[tuple[int, ...], int, int, float, float, float]  # antecedent, consequent, count, support, confidence, lift


class Model:
    """Each part is worked out when it is first needed. Rows are the same however their ids are cut into blocks."""

    def __init__(self, shop: Shop, params: Params, learned: Learned | None = None) -> None:
        counted = worth(shop.events, params) > 0
        self.events = shop.events if counted.all() else shop.events[counted]
        self.shop, self.params, self.learned = shop, params, learned or Learned()
        self.size = len(shop.products)
        self.clock = Clock.of(self.events)
        self.half_lives = self.clock.half_lives(params)

    @cached_property
    def touches(self) -> Touches:
        return Touches.of(self.events, self.params, self.clock, self.size)

    @cached_property
    def overview(self) -> Overview:
        products, (baskets, _) = self.shop.products, self._baskets
        return Overview(
            self.clock,
            self.learned.blend,
            self.half_lives,
            products.listed,
            products.category,
            self._likeness.fingerprints,
            np.bincount(baskets.item, minlength=self.size).astype(np.int32),
            demand.facts(self.touches, self.half_lives, self.size),
            *favourites(self.touches, self.shop.profiles, self.half_lives, self.params, products.listed),
            baskets=len(baskets.person),
        )

    @cached_property
    def items(self) -> Array:
        """The products that get a row."""
        return np.flatnonzero(self.shop.products.listed)

    @cached_property
    def shoppers(self) -> Array:
        """The shoppers who get a row."""
        return self._shoppers.ids if self.params.method == "user_based" else np.zeros(0, np.int32)

    def product_rows(self, ids: Array) -> list[tuple[int, bytes]]:
        ids = np.asarray(ids, np.int64)
        lists = {**self._links.lists(ids), "also_bought": self._pairs.lists(ids), "ease": self.learned.ease.lists(ids)}
        lists |= {"rules": self._bundles.lists(ids), "similar": self._likeness.lists(ids)}
        if self.params.method == "item_based":
            lists["item_based"] = self._items.lists(ids)
        return list(zip(ids.tolist(), rows.pack_all(lists, len(ids)), strict=True))

    def shopper_rows(self, ids: Array) -> list[tuple[int, bytes]]:
        if not len(ids):
            return []
        return list(zip(np.asarray(ids).tolist(), rows.pack_all(self._shoppers.lists(ids), len(ids)), strict=True))

    def ranker(self) -> Ranker:
        """A ranker that reads this model's rows from memory."""
        made = dict(self.product_rows(self.items))
        return Ranker(self.overview, self.params, lambda ids: {item: made[item] for item in ids if item in made})

    def rules(self, product_rows: Iterable[tuple[int, bytes]]) -> Iterator[Rule]:
        """The association rules in these rows, each once."""
        for item, row in product_rows:
            for consequent, others, count, confidence, lift in rows.unpack(row)["rules"].tolist():
                antecedent = tuple(sorted([item, *filter(None, others.tolist())]))
                yield antecedent, consequent, count, count / self._bundles.total, confidence, lift

    @cached_property
    def _bundles(self) -> Bundles:
        return Bundles(self.events, self.params, self.size)

    @cached_property
    def _likeness(self) -> Likeness:
        return Likeness(self.shop.products)

    @cached_property
    def _ratings(self) -> Ratings:
        return Ratings.of(self.events, self.params, self.size)

    @cached_property
    def _items(self) -> ItemNeighbours:
        return ItemNeighbours(self._ratings, self.params)

    @cached_property
    def _shoppers(self) -> ShopperNeighbours:
        return ShopperNeighbours(self.shop, self._ratings, self.params)

    @cached_property
    def _baskets(self):
        return orders_of(self.events, self.size)

    @cached_property
    def _links(self) -> Links:
        return Links(self.touches, self.half_lives, self.shop.products.listed)

    @cached_property
    def _pairs(self) -> Pairs:
        return Pairs(self._baskets, self.params, self.overview)
