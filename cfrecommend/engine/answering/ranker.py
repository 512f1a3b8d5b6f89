"""Answers every widget's question from one build. It needs only numpy, and one ranker can serve many threads."""

from collections.abc import Iterable

import numpy as np

from cfrecommend.engine import rows
from cfrecommend.engine.answering import blend, classic
from cfrecommend.engine.answering.candidates import Candidates
from cfrecommend.engine.answering.evidence import Evidence
from cfrecommend.engine.answering.history import History
from cfrecommend.engine.answering.merging import apply_rules
from cfrecommend.engine.answering.popularity import MOST_POPULAR, Popularity
from cfrecommend.engine.answering.ranking import Ranking
from cfrecommend.engine.answering.shelf import Fetch, Shelf
from cfrecommend.engine.events import Array, Events, Kind
from cfrecommend.engine.overview import Overview
from cfrecommend.engine.params import Params

NO_TRAITS = np.zeros(0, np.int64)
# Every reason code that is not one of the blend's signals.
REASONS = ("also_bought", "related", "also_viewed", "bought_together", "recently_viewed")
CLAIMS = np.array(["related", "also_bought"], object)


class Ranker:
    def __init__(self, overview: Overview, params: Params, fetch: Fetch) -> None:
        """fetch(ids) gives those products' rows. It is called at most once a question, for rows not seen lately."""
        self.overview, self.params = overview, params
        self.weights = overview.weights.overridden(params.weights)
        self.shelf = Shelf(fetch)
        self.popularity = Popularity(overview)

    def also_bought(self, item: int) -> Ranking:
        """An entry whose evidence is too weak to claim has the reason "related"."""
        (pairs,) = self.shelf.lists([item], "also_bought")
        claimed, sources = pairs["together"] > 0, np.full(len(pairs), item, np.int32)
        orders = self.overview.orders[item] if item < len(self.overview) else 0
        signals = CLAIMS.take(claimed.view(np.int8))
        return Ranking(pairs["item"], pairs["score"], signals, sources, pairs["together"], claimed * orders)

    def also_viewed(self, item: int) -> Ranking:
        return self._list(item, "also_viewed")

    def similar_to(self, item: int) -> Ranking:
        return self._list(item, "similar")

    def bought_together(self, items: Iterable[int]) -> Ranking:
        """What the rules whose left side is wholly among these products lead to."""
        cart = sorted(set(items))
        rules, scores, sources = apply_rules(dict(zip(cart, self.shelf.lists(cart, "rules"), strict=True)))
        of = np.rint(rules["count"] / rules["confidence"]).astype(np.int32)
        return Ranking.ranked(rules["item"], scores, "bought_together", sources, rules["count"], of)

    def recommended_for(
        self, history: Events, row: bytes | None = None, traits: Array = NO_TRAITS, repeats: bool = False
    ) -> Ranking:
        """For a shopper with these events, this row of the build (if they have one) and these traits."""
        match self.params.method:
            case "item_based":
                found = classic.item_based(history, self.params, self.shelf)
            case "user_based":
                found = classic.user_based(row)
            case "rules":
                found = classic.by_rules(history, self.params, self.shelf)
            case "best_sellers":
                found = self.best_sellers()[: MOST_POPULAR + len(history)]
            case _:
                summed = History.of(history, self.overview, self.params)
                found = blend.rank(self._evidence(summed, row, traits), self.weights, repeats)
                if summed.is_whole:
                    return found
        return found if repeats else found[~np.isin(found.items, history.item[history.kind == Kind.PURCHASE])]

    def buy_again(self, history: Events) -> Ranking:
        """All that the shopper has bought: the likeliest to be bought again first, and then the rest, latest first."""
        sold = history[history.kind == Kind.PURCHASE]
        evidence = self._evidence(History.of(sold, self.overview, self.params), None, NO_TRAITS)
        likely = self.overview.weights.score(evidence.terms, evidence.features) * evidence.bought
        rest = likely.min(initial=1, where=likely > 0) / np.arange(2, len(sold) + 2)
        items = np.concatenate([evidence.candidates.items, sold.item[np.lexsort((sold.item, -sold.time))]])
        return Ranking.ranked(items, np.concatenate([likely, rest]), "bought_before")

    def recently_viewed(self, history: Events) -> Ranking:
        """Latest first. Of views in the same second, the one that comes later in the history is the later."""
        viewed = history[history.kind == Kind.VIEW]
        latest = viewed.item[np.argsort(viewed.time, kind="stable")[::-1]]
        return Ranking.ranked(latest, 1 / np.arange(1, len(latest) + 1), "recently_viewed")

    def best_sellers(self) -> Ranking:
        return self.popularity.best_sellers

    def trending(self) -> Ranking:
        return self.popularity.trending

    def neighbours(self, item: int) -> dict[str, Array]:
        """A product's lists that are not empty, as structured arrays with the fields of rows.LISTS."""
        return {name: found for name in rows.LISTS if len(found := self.shelf.lists([item], name)[0])}

    def similar_shoppers(self, row: bytes | None) -> Ranking:
        """The ranking's items are shoppers."""
        return Ranking.listed(rows.one_list(row, "similar_shoppers"), "similar_shoppers")

    def _list(self, item: int, name: str) -> Ranking:
        return Ranking.listed(self.shelf.lists([item], name)[0], name, item)

    def _evidence(self, history: History, row: bytes | None, traits: Array) -> Evidence:
        candidates = Candidates.of(history, rows.one_list(row, "user_based"), traits, self.popularity, self.shelf)
        return Evidence.of(history, candidates, self.popularity)
