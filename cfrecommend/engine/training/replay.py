"""A shop cut in two by time: builds see only the past, and are asked about the orders that came later."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice

import numpy as np

from cfrecommend.engine.answering.diversity import POOL, diversify
from cfrecommend.engine.answering.ranker import Ranker
from cfrecommend.engine.answering.ranking import Ranking
from cfrecommend.engine.clock import DAY
from cfrecommend.engine.events import Array, Events, Kind, Shop
from cfrecommend.engine.grouping import grouped
from cfrecommend.engine.modelling.baskets import Baskets
from cfrecommend.engine.modelling.model import Model
from cfrecommend.engine.training.metrics import TOP, Outcome

LATEST = 0.1  # the share of purchases that is replayed, unless a number of days is given
MOST_CASES = 2000  # of each task

Page = Callable[[Ranker, int], Ranking]


class TooLittleHistory(ValueError):
    def __init__(self) -> None:
        super().__init__("There are too few orders to replay. It takes earlier orders to build on, and later ones.")


@dataclass(frozen=True)
class Visitor:
    """A shopper with a past, who goes on to buy."""

    shopper: int
    history: Events
    traits: Array
    bought: set[int]  # before the cut
    wanted: set[int]  # after it


class Replay:
    """Three tasks, each ranked over the whole catalogue:

    discover    "for you" without repeats, against what a known shopper goes on to buy for the first time
    next        "for you" with repeats, against all that they go on to buy
    page        "also bought" for one product of a later order, against the rest of that order
    """

    def __init__(self, shop: Shop, days: float | None = None, most_cases: int = MOST_CASES) -> None:
        events, self.most_cases = shop.events, most_cases
        sold = events.kind == Kind.PURCHASE.value
        later = _later(events, sold, days)
        self.past = replace(shop, events=events[~later])
        self.future = events[later & sold & shop.products.listed[events.item]]
        if not (sold & ~later).any() or not (self.visitors or self.pages):
            raise TooLittleHistory
        self.days = days or float(self.future.time.max() - self.past.events.time.max()) / DAY

    @cached_property
    def visitors(self) -> list[Visitor]:
        past, profiles = self.past.events, self.past.profiles
        buyers = np.unique(self.future.shopper[self.future.shopper > 0])
        shoppers = np.random.default_rng(0).permutation(buyers[np.isin(buyers, past.shopper)])[: self.most_cases]
        groups = (grouped(column, shoppers) for column in (past.shopper, self.future.shopper, profiles.shopper))
        visitors = []
        for shopper, before, after, traits in zip(shoppers.tolist(), *groups, strict=True):
            history, wanted = past[before], set(self.future.item[after].tolist())
            bought = set(history.item[history.kind == Kind.PURCHASE.value].tolist())
            visitors.append(Visitor(shopper, history, profiles.trait[traits], bought, wanted))
        return visitors

    @cached_property
    def pages(self) -> list[tuple[int, set[int]]]:
        """A product that the past knows, and the rest of a later order that holds it."""
        random, size = np.random.default_rng(0), len(self.past.products)
        baskets, known = Baskets.of(self.future, size).matrix, np.bincount(self.past.events.item, minlength=size) > 0

        def cases() -> Iterator[tuple[int, set[int]]]:
            for basket in random.permutation(np.flatnonzero(np.diff(baskets.indptr) > 1)):
                items = baskets.indices[baskets.indptr[basket] : baskets.indptr[basket + 1]]
                if known[items].any():
                    shown = int(random.choice(items[known[items]]))
                    yield shown, set(items.tolist()) - {shown}

        return list(islice(cases(), self.most_cases))

    def run(self, model: Model, page: Page | None = Ranker.also_bought) -> dict[str, Outcome]:
        """The outcome of each task that has cases, for a model of self.past."""
        ranker, params = model.ranker(), model.params
        shoppers = np.array([visitor.shopper for visitor in self.visitors], np.int32)
        rows = dict(model.shopper_rows(np.intersect1d(shoppers, model.shoppers)))
        cases: dict[str, list[tuple[list[int], set[int]]]] = {"discover": [], "next": [], "page": []}
        for visitor in self.visitors:
            for task, hidden in ("discover", visitor.bought), ("next", set()):
                if wanted := visitor.wanted - hidden:
                    row = rows.get(visitor.shopper)
                    ranking = ranker.recommended_for(visitor.history, row, visitor.traits, repeats=task == "next")
                    cases[task].append((_shown(ranker, ranking, hidden, params.personal_diversity), wanted))
        if page:
            for item, wanted in self.pages:
                cases["page"].append((_shown(ranker, page(ranker, item), {item}, params.product_diversity), wanted))
        return {task: Outcome.of(*zip(*found, strict=True)) for task, found in cases.items() if found}


def _later(events: Events, sold: Array, days: float | None) -> Array:
    times, orders = events.time[sold], events.order[sold]
    if not len(times):
        raise TooLittleHistory
    if days is not None:
        return np.asarray(events.time > times.max() - days * DAY)
    # Orders with one time, as in a file without dates, are taken to have come in the order of their numbers.
    earlier = int(len(times) * (1 - LATEST))
    time = np.partition(times, earlier)[earlier]
    order = np.sort(orders[times == time])[earlier - np.count_nonzero(times < time)]
    return np.asarray((events.time > time) | ((events.time == time) & ((events.order >= order) | ~sold)))


def _shown(ranker: Ranker, ranking: Ranking, hidden: set[int], diversity: float) -> list[int]:
    """What a widget would show: varied, and filled from best sellers."""
    overview = ranker.overview
    head = ranking.items[: POOL + len(hidden)]
    kept = np.flatnonzero(overview.listed[head] & np.array([item not in hidden for item in head.tolist()], bool))
    items, scores = ranking.items[kept], ranking.scores[kept]
    items = items[diversify(items, scores, overview.category, overview.fingerprint, diversity, TOP)]
    padding = (item for item in ranker.best_sellers().items[: TOP + len(hidden)].tolist() if item not in hidden)
    return list(dict.fromkeys(chain(items[:TOP].tolist(), islice(padding, TOP))))[:TOP]
