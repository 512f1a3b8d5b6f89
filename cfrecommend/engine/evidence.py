"""What is known about each candidate: the signals' terms, and the context from which the network corrects their sum."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from cfrecommend.engine.candidates import Candidates
from cfrecommend.engine.events import Array
from cfrecommend.engine.history import BOUGHT, CARTED, SAVED, VIEWED, History
from cfrecommend.engine.overview import COUNTS, FACTS
from cfrecommend.engine.popularity import Popularity
from cfrecommend.engine.signals import TERMS

AT = {name: at for at, name in enumerate(TERMS)}
FACT = {name: at for at, name in enumerate(FACTS)}
POPULAR_TERMS = [AT[name] for name in FACTS if name in AT], [FACT[name] for name in FACTS if name in AT]
LINK_TERMS = slice(AT["bought_related"], AT["just_seen_ease"] + 1)
SHORT, MIDDLING, LONG = 1, 2, 3


@dataclass(frozen=True)
class Evidence:
    items: Array
    bought: Array  # whether the shopper has bought each
    terms: Array  # (TERMS, candidates)
    features: Array  # (features, candidates)
    candidates: Candidates
    history: History

    @classmethod
    def of(cls, history: History, candidates: Candidates, popularity: Popularity) -> Self:
        items, own = candidates.items, candidates.own
        overview = popularity.overview
        facts = overview.facts.take(items, axis=0).T
        shares = facts[:COUNTS] * popularity.per_share
        terms = np.zeros((len(TERMS), len(items)), np.float32)
        terms[POPULAR_TERMS[0]] = shares[POPULAR_TERMS[1]]

        was_bought = history.purchases[candidates.sources] > 0
        pulls = np.concatenate([candidates.pull * was_bought, candidates.pull * ~was_bought])
        linked = pulls @ candidates.links  # (lists, pulls, candidates)
        terms[LINK_TERMS] = linked[:3].transpose(1, 0, 2).reshape(12, len(items))
        either = linked[:, :2] + linked[:, 2:]
        terms[AT["alike"] : AT["just_alike"] + 1] = either[3] / 10
        terms[AT["shoppers"]] = candidates.shoppers
        terms[AT["category"]] = candidates.category * popularity.categories[1][items]
        terms[AT["profile"]] = candidates.profile

        mine = slice(len(own))
        counts, purchases = history.counts[:, :, own], history.purchases[own]
        bought = np.zeros(len(items), bool)
        bought[mine] = purchases > 0
        spread = np.float32(len(history.items) + 1) ** -0.5
        saturated = np.log1p(counts) * spread
        again = facts[FACT["repeat_rate"], mine] + 0.01
        terms[AT["rebuy_short"], mine] = saturated[BOUGHT, SHORT] * again
        terms[AT["rebuy_long"], mine] = saturated[BOUGHT, LONG] * again
        terms[AT["rebuy_often"], mine] = history.in_orders[1, own] * (1 - 1 / np.maximum(purchases, 1)) * spread
        considered = saturated[[CARTED, CARTED, SAVED, VIEWED, VIEWED], [SHORT, LONG, LONG, SHORT, LONG]]
        terms[AT["cart_short"] : AT["view_long"] + 1, mine] = considered * np.where(bought[mine], again, 1)

        period = np.float32(overview.clock.period)
        bought_age = history.bought_age[own]
        interval = (
            history.first_bought_age[own] - bought_age * bought[mine] + facts[FACT["interval"], mine]
        ) / np.maximum(purchases, 1)
        personal = np.zeros((26, len(items)), np.float32)
        personal[:16, mine] = counts.reshape(16, len(own)) * 3
        personal[16:, mine] = [
            purchases,
            *history.in_orders[:, own] * 10,
            history.strength[own],
            period / (history.age[own] + period / 100),
            10 / (1 + history.steps[own]),
            period / (bought_age + period / 100),
            bought[mine] * (bought_age + period / 10) / (interval + period / 10),
            bought[mine] * 3,
            np.full(len(own), 3),
        ]
        total = max(float(history.purchases.sum()), 1)
        context = [
            len(history.items),
            history.orders,
            total,
            10 * (1 - np.count_nonzero(history.purchases) / total) * (history.orders > 0),
            10 * history.age.min(initial=100 * period) / period,
            history.age.max(initial=0) / period,
            *history.counts[:, SHORT].sum(axis=1),
            np.mean(overview.fact("people")[history.items] * popularity.per_share[-1] * popularity.active)
            if len(own)
            else 0,
        ]
        features = np.concatenate(
            [
                shares * np.float32(10 * popularity.active),
                facts[COUNTS : COUNTS + 2] * 20,
                facts[COUNTS + 2 :] * (10 / period),
                either.reshape(8, len(items)) * 3000,
                linked[:3, 2] * 3000,
                candidates.links[:3].max(axis=1, initial=0) * 300,
                terms[AT["shoppers"] :] * 1000,
                candidates.category[None] * 10,
                personal,
                np.broadcast_to(np.array(context, np.float32)[:, None], (len(context), len(items))),
            ],
            dtype=np.float32,
        )
        terms *= overview.listed[items]
        return cls(items, bought, terms, np.log1p(features, out=features), candidates, history)
