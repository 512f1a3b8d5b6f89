"""One build: the overview and every row, from a shop's events."""

from dataclasses import replace
from functools import cached_property, partial
from operator import call

import numpy as np

from cfrecommend.engine import rows
from cfrecommend.engine.answering.popularity import Popularity
from cfrecommend.engine.answering.ranker import Ranker
from cfrecommend.engine.behaviour import worth
from cfrecommend.engine.clock import Clock
from cfrecommend.engine.events import Array, Events, Kind, Shop
from cfrecommend.engine.kernels.compiling import in_threads
from cfrecommend.engine.modelling import demand
from cfrecommend.engine.modelling.bundles import Bundles
from cfrecommend.engine.modelling.ease import Ease
from cfrecommend.engine.modelling.learned import Learned
from cfrecommend.engine.modelling.links import Links
from cfrecommend.engine.modelling.orders import Orders
from cfrecommend.engine.modelling.pairs import Pairs, Partners
from cfrecommend.engine.modelling.peers import Peers
from cfrecommend.engine.modelling.ratings import ItemNeighbours, Ratings
from cfrecommend.engine.modelling.shoppers import ShopperNeighbours
from cfrecommend.engine.modelling.text import Likeness
from cfrecommend.engine.modelling.touches import Touches
from cfrecommend.engine.modelling.traits import favourites
from cfrecommend.engine.overview import Overview
from cfrecommend.engine.params import Params


class Model:
    """Each part is worked out when it is first needed. Rows are the same however their ids are cut into blocks."""

    def __init__(self, shop: Shop, params: Params, learned: Learned | None = None) -> None:
        self.shop, self.params, self.learned = shop, params, learned or Learned()
        self.size = len(shop.products)
        self.clock = Clock.of(self._sold if len(self._sold) else self.events)
        self.half_lives = self.clock.half_lives(params)

    @cached_property
    def events(self) -> Events:
        """Those that are worth something. This may be a copy, which the blend's build does without."""
        return self._only(worth(self.shop.events, self.params) > 0)

    @cached_property
    def touches(self) -> Touches:
        return Touches.of(self.shop.events, self.params, self.clock, self.size)

    @cached_property
    def overview(self) -> Overview:
        # Each of these keeps only one core busy, so they run side by side.
        in_threads(partial(getattr, self), ("touches", "_likeness", "_orders"))
        products, orders = self.shop.products, self._orders
        return Overview(
            self.clock,
            self.learned.blend,
            self.half_lives,
            products.listed,
            products.category,
            self._likeness.fingerprints,
            orders.holding,
            orders.sales(self.clock, self.half_lives),
            demand.facts(self.touches, self.half_lives, self.size),
            *favourites(self.touches, self.shop.profiles, self.half_lives, self.params, products.listed),
            taste_items=self.learned.ease.products,
            tastes=self.learned.ease.tastes,
            baskets=len(orders),
        )

    @cached_property
    def items(self) -> Array:
        """The products that get a row."""
        return np.flatnonzero(self.shop.products.listed)

    @cached_property
    def shoppers(self) -> Array:
        """The shoppers who get a row."""
        return self._shoppers.ids if self.params.method in ("blend", "user_based") else np.zeros(0, np.int32)

    @property
    def baskets(self) -> int:
        """What a rule's count is divided by to give its support."""
        return int(self._bundles.total)

    def product_rows(self, ids: Array) -> list[tuple[int, bytes]]:
        ids, pairs, links = np.asarray(ids, np.int64), self._pairs, self._links

        def linked() -> dict[str, rows.Lists]:
            lists = self._followed(ids)
            return lists | {"also_bought": pairs.lists(ids, lists["related"])}

        def others() -> dict[str, rows.Lists]:
            lists = {"rules": self._bundles.lists(ids), "also_viewed": links.lists("also_viewed", ids)}
            return lists | ({"item_based": self._items.lists(ids)} if self.params.method == "item_based" else {})

        first, second = in_threads(call, (linked, others))  # Each has steps that keep only one core busy.
        return _packed(ids, first | second)

    def shopper_rows(self, ids: Array) -> list[tuple[int, bytes]]:
        return _packed(np.asarray(ids), self._shoppers.lists(ids)) if len(ids) else []

    def ranker(self) -> Ranker:
        """A ranker that reads this model's rows from memory."""
        return self._ranker(dict(self.product_rows(self.items)))

    def blend_ranker(self, items: Array) -> Ranker:
        """The same, with only what the blend needs for histories of these products."""
        return self._ranker(dict(_packed(items, self._followed(items))))

    def partners(self, ids: Array) -> Partners:
        return self._pairs.partners(ids, self._links.lists("related", ids))

    def fit_ease(self) -> Ease:
        return Ease.of(self.touches, self.half_lives, Popularity(self.overview).rise)

    def earlier(self, past: Events) -> "Model":
        """The blend as a first rebuild on these events would have made it, before learning its weights."""
        model = Model(replace(self.shop, events=past), replace(self.params, method="blend"))
        model._likeness = self._likeness
        model.learned = Learned(ease=(ease := model.fit_ease()))
        model.overview = replace(model.overview, taste_items=ease.products, tastes=ease.tastes)
        return model

    def _followed(self, ids: Array) -> dict[str, rows.Lists]:
        links = {name: self._links.lists(name, ids) for name in ("related", "next")}
        return links | {"ease": self.learned.ease.lists(ids), "similar": self._likeness.lists(ids)}

    def _ranker(self, made: dict[int, bytes]) -> Ranker:
        return Ranker(self.overview, self.params, lambda ids: {item: made[item] for item in ids if item in made})

    def _only(self, chosen: Array) -> Events:
        return self.shop.events if chosen.all() else self.shop.events[np.flatnonzero(chosen)]

    @cached_property
    def _sold(self) -> Events:
        events = self.shop.events
        return self._only(
            (events.kind == Kind.PURCHASE.value) & (events.amount > 0) & (self.params.purchase_weight > 0)
        )

    @cached_property
    def _bundles(self) -> Bundles:
        return Bundles(self._sold, self.params, self.size)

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
    def _shoppers(self) -> ShopperNeighbours | Peers:
        if self.params.method == "blend":
            return Peers(self.touches, self.half_lives, self.shop.products.listed)
        return ShopperNeighbours(self.shop, self._ratings, self.params)

    @cached_property
    def _orders(self) -> Orders:
        return Orders.of(self._sold, self.size)

    @cached_property
    def _links(self) -> Links:
        return Links(self.touches, self.half_lives, self.shop.products.listed)

    @cached_property
    def _pairs(self) -> Pairs:
        return Pairs(self._orders, self.params, self.overview)


def _packed(ids: Array, lists: dict[str, rows.Lists]) -> list[tuple[int, bytes]]:
    return list(zip(ids.tolist(), rows.pack_all(lists, len(ids)), strict=True))
