"""Cases to learn from: what a build of the past knew about a shopper's candidates, and which they then bought."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from cfrecommend.engine.behaviour import scramble
from cfrecommend.engine.ease import Ease
from cfrecommend.engine.events import Array, Events, Kind, Shop
from cfrecommend.engine.evidence import Evidence
from cfrecommend.engine.learned import Learned
from cfrecommend.engine.model import Model
from cfrecommend.engine.params import Params

DISCOUNTS = 1 / np.log2(np.arange(2, 12))  # of NDCG at 10


@dataclass(frozen=True)
class Case:
    """Arrays over candidates. There are two tasks: to find the first-time purchases, and to find them all."""

    shopper: int
    terms: Array
    features: Array
    bought: Array  # before the cut
    gains: Array  # (2, candidates): 1 / the best possible DCG where the task wants the candidate, and otherwise 0

    def ndcg(self, scores: Array) -> Array:
        tops = np.argsort(-np.stack([scores * ~self.bought, scores]), axis=1)[:, : len(DISCOUNTS)]
        found: Array = np.take_along_axis(self.gains, tops, 1) @ DISCOUNTS[: tops.shape[1]]
        return found


def returning(past: Events, future: Events) -> Array:
    """The shoppers with a past who go on to buy, in a fixed order that is as good as random."""
    buyers = np.unique(future.shopper[(future.kind == Kind.PURCHASE) & (future.shopper > 0)])
    buyers = buyers[np.isin(buyers, past.shopper)]
    return buyers[np.argsort(scramble(buyers + len(past)), kind="stable")]


def cases(shop: Shop, params: Params, past: Events, future: Events, shoppers: Array) -> Iterator[Case]:
    """Through the serving code, on a build that has not seen the future."""
    model = Model(replace(shop, events=past), params)
    model.learned = Learned(ease=Ease.of(model.touches, model.half_lives, model.size))
    ranker = model.ranker()
    rows = dict(model.shopper_rows(np.intersect1d(shoppers, model.shoppers)))
    sold = future[future.kind == Kind.PURCHASE]
    groups = (_grouped(column, shoppers) for column in (past.shopper, sold.shopper, shop.profiles.shopper))
    for shopper, before, after, traits in zip(shoppers.tolist(), *groups, strict=True):
        history = past[before]
        evidence = ranker.evidence(history, rows.get(shopper), shop.profiles.trait[traits])
        wanted = set(sold.item[after].tolist())
        new = wanted.difference(history.item[history.kind == Kind.PURCHASE.value].tolist())
        yield _case(shopper, evidence, new, wanted)


def _case(shopper: int, evidence: Evidence, *tasks: set[int]) -> Case:
    gains = np.zeros((2, len(evidence.items)), np.float32)
    for gain, wanted in zip(gains, tasks, strict=True):
        if wanted:
            gain[(evidence.items == np.array(list(wanted))[:, None]).any(axis=0)] = 1 / DISCOUNTS[: len(wanted)].sum()
    return Case(shopper, evidence.terms, evidence.features, evidence.bought, gains * evidence.terms.any(axis=0))


def _grouped(column: Array, shoppers: Array) -> Iterator[Array]:
    """Each shopper's positions in the column."""
    at = np.flatnonzero(np.isin(column, shoppers))
    at = at[np.argsort(column[at], kind="stable")]
    starts, ends = (np.searchsorted(column[at], shoppers, side) for side in ("left", "right"))
    return (at[start:end] for start, end in zip(starts, ends, strict=True))
