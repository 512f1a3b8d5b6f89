"""What is known about each of a shopper's candidates: the terms of every signal, and the features for the network."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from cfrecommend.engine.answering.candidates import Candidates
from cfrecommend.engine.answering.features import features
from cfrecommend.engine.answering.history import BOUGHT, CARTED, LONG, SAVED, SHORT, VIEWED, History
from cfrecommend.engine.answering.popularity import Popularity
from cfrecommend.engine.events import Array
from cfrecommend.engine.overview import COUNTS, FACTS
from cfrecommend.engine.signals import SIGNALS, TERMS

AT = {name: at for at, name in enumerate(TERMS)}
OF = {signal: slice(AT[next(iter(terms))], AT[next(iter(terms))] + len(terms)) for signal, terms in SIGNALS.items()}
POPULAR_TERMS = np.array([[AT[name], at] for at, name in enumerate(FACTS) if name in AT]).T
CONSIDERED = np.array([(CARTED, SHORT), (CARTED, LONG), (SAVED, LONG), (VIEWED, SHORT), (VIEWED, LONG)]).T


@dataclass(frozen=True)
class Evidence:
    candidates: Candidates
    bought: Array  # whether the shopper has bought each
    terms: Array  # (TERMS, candidates)
    features: Array  # (features, candidates)

    @classmethod
    def of(cls, history: History, candidates: Candidates, popularity: Popularity) -> Self:
        items, own, overview = candidates.items, candidates.own, popularity.overview
        facts = overview.facts.take(items, axis=0).T
        shares = facts[:COUNTS] * popularity.per_share
        terms = np.zeros((len(TERMS), len(items)), np.float32)
        terms[POPULAR_TERMS[0]] = shares[POPULAR_TERMS[1]]

        # A link is old news about its target, so it is brought up to date by how the target's sales have moved.
        linked = candidates.linked[:2] * popularity.rise.take(items)
        terms[OF["because_bought"]] = linked[:, :3, 0].reshape(6, len(items))
        terms[OF["because_viewed"]] = linked[:, :3, 1].reshape(6, len(items))
        terms[OF["similar"]] = candidates.linked[:2, 3].sum(axis=1)
        terms[OF["similar_shoppers"]] = candidates.shoppers
        terms[OF["category"]] = candidates.category * popularity.categories[1].take(items)
        terms[OF["profile"]] = candidates.profile

        mine, purchases = slice(len(own)), history.purchases[own]
        bought = np.zeros(len(items), bool)
        bought[mine] = purchases > 0
        spread = (len(history.items) + 1) ** -0.5
        counts = np.log1p(history.counts.take(own, axis=2)) * spread
        again = facts[FACTS.index("repeat_rate"), mine] + 0.001
        habit = history.in_orders[1, own] * (1 - 1 / np.maximum(purchases, 1)) * spread
        terms[OF["bought_before"], mine] = counts[BOUGHT, SHORT] * again, counts[BOUGHT, LONG] * again, habit
        terms[OF["considered"], mine] = counts[CONSIDERED[0], CONSIDERED[1]] * np.where(bought[mine], again, 1)
        terms *= overview.listed.take(items)
        return cls(candidates, bought, terms, features(history, candidates, popularity, facts))
