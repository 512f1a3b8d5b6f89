"""What the network sees: the product, the links to it, the shopper's past with it, and what kind of shopper this is.

Each feature is the logarithm of 1 + a quantity, scaled so that values which matter are well above 1. Times are in
periods and popularity is against the average product's, so that they mean the same in an earlier or a later build.
"""

import numpy as np

from cfrecommend.engine.answering.candidates import Candidates
from cfrecommend.engine.answering.history import SHORT, History
from cfrecommend.engine.answering.popularity import Popularity
from cfrecommend.engine.events import Array
from cfrecommend.engine.overview import COUNTS, FACTS
from cfrecommend.engine.signals import FEATURES

OWN, SHOPPER = 26, 14
SHARED = FEATURES - OWN - SHOPPER


def features(history: History, candidates: Candidates, popularity: Popularity, facts: Array) -> Array:
    """(features, candidates), given the candidates' (FACTS, candidates)."""
    count, own, period = len(candidates.items), candidates.own, popularity.overview.clock.period
    linked, usual = candidates.linked, _usual(history, popularity)
    table = np.zeros((FEATURES, count), np.float32)
    parts = [
        facts * popularity.units,
        popularity.rise.take(candidates.items)[None] ** 2 * 10,
        (linked[:, :, 0] + linked[:, :, 1]).reshape(12, count) * 5000,
        np.exp(candidates.taste * 8),
        np.exp(candidates.taste[:1] * (4 / (np.abs(candidates.taste[0]).max(initial=0) + 0.01))),
        linked[0, :3, 1] * 5000,
        np.maximum(candidates.strongest[:3, 0], candidates.strongest[:3, 1]) * 3000,
        [
            candidates.shoppers * 1000,
            candidates.profile * 1000,
            candidates.category * 10,
            candidates.category * popularity.categories[1].take(candidates.items) * 1000,
            facts[COUNTS - 1] * (popularity.units[COUNTS - 1] / (1 + usual[0])) * 3,
        ],
    ]
    np.concatenate(parts, out=table[:SHARED])
    _own(history, own, facts[FACTS.index("interval"), : len(own)], period, table[SHARED:-SHOPPER, : len(own)])
    for filled in (table[:SHARED], table[SHARED:-SHOPPER, : len(own)]):
        np.log(filled + 1, out=filled)  # which is several times faster than log1p
    table[-SHOPPER:] = np.log1p(np.array([*_shopper(history, period), *usual], np.float32))[:, None]
    return table


def _own(history: History, own: Array, usual_interval: Array, period: float, out: Array) -> None:
    purchases, bought_age = history.purchases, history.bought_age
    bought = purchases > 0
    table = np.array(
        [
            purchases,
            *history.in_orders * 10,
            history.strength,
            period / (history.age + period / 100),
            10 / (1 + history.steps),
            period / (bought_age + period / 100),
            bought * 3,
            np.full(len(bought), 3),
            history.first_bought_age - bought_age * bought,
        ],
        np.float32,
    ).take(own, axis=1)
    # How due it is: the time since its last purchase, over the mean of their own intervals and the product's.
    interval = (table[-1] + usual_interval) / np.maximum(table[0], 1)
    table[-1] = table[-3] * (bought_age[own] + period / 10) / (interval + period / 10)
    out[:10], out[10:] = table, history.counts.reshape(16, len(bought)).take(own, axis=1) * 3


def _shopper(history: History, period: float) -> list[float]:
    purchases, bought = float(history.purchases.sum()), np.count_nonzero(history.purchases)
    return [
        len(history.items),
        history.orders,
        purchases,
        purchases / max(history.orders, 1),
        10 * (purchases - bought) / max(purchases, 1),
        10 * float(history.age.min(initial=100 * period)) / period,
        float(history.age.max(initial=0)) / period,
        *history.counts[:, SHORT].sum(axis=1).tolist(),
    ]


def _usual(history: History, popularity: Popularity) -> Array:
    """What the shopper's products are usually like: how widely known, how new when they came to them, and how risen."""
    facts, period = popularity.overview.facts.take(history.items, axis=0), popularity.overview.clock.period
    table = [
        facts[:, FACTS.index("people")] * popularity.units[FACTS.index("people")],
        10 * period / (np.maximum(facts[:, FACTS.index("first_sold")] - history.age, 0) + period),
        popularity.rise.take(history.items) ** 2 * 10,
    ]
    usual: Array = np.expm1(np.log1p(table).sum(axis=1) / max(len(facts), 1))
    return usual
