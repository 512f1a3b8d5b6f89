"""Cases to learn from: what a build of the past knew about a shopper's candidates, and which they then bought."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from cfrecommend.engine.answering.candidates import Candidates
from cfrecommend.engine.answering.evidence import Evidence
from cfrecommend.engine.answering.history import History
from cfrecommend.engine.events import Array, Events, Kind
from cfrecommend.engine.grouping import grouped
from cfrecommend.engine.modelling.model import Model
from cfrecommend.engine.rows import one_list
from cfrecommend.engine.training.metrics import DISCOUNTS
from cfrecommend.engine.weights import FIXED

WIDTH, MOST_WANTED = 64, 24  # of a case's candidates
TINY = np.float32(1e-20)


@dataclass(frozen=True)
class Cases:
    """Each case has a few candidates that stand for all of them, and two tasks: without repeats, and with."""

    terms: Array  # (cases, WIDTH, TERMS)
    features: Array  # (cases, WIDTH, features)
    gains: Array  # (cases, 2, WIDTH): what finding the candidate adds to NDCG at the top of a list
    stands_for: Array  # (cases, 2, WIDTH): for how many of the task's candidates

    @classmethod
    def joined(cls, each: list[tuple[Array, ...]]) -> Self:
        return cls(*map(np.stack, zip(*each, strict=True)))

    def __len__(self) -> int:
        return len(self.gains)


def replay(model: Model, sold: Events, shoppers: Array) -> Iterator[tuple[int, tuple[Array, ...]]]:
    """The case of each shopper who went on to buy one of their candidates. The model has not seen what was sold."""
    past, profiles, random = model.events, model.shop.profiles, np.random.default_rng(0)
    ranker = model.blend_ranker(np.unique(past.item[np.isin(past.shopper, shoppers)]))
    rows = dict(model.shopper_rows(np.intersect1d(shoppers, model.shoppers)))
    groups = (grouped(column, shoppers) for column in (past.shopper, sold.shopper, profiles.shopper))
    is_wanted = np.zeros(model.size, bool)
    for shopper, before, after, traits in zip(shoppers.tolist(), *groups, strict=True):
        events, wanted = past[before], sold.item[after]
        history = History.of(events, model.overview, model.params)
        liked = one_list(rows.get(shopper), "user_based")
        candidates = Candidates.of(history, liked, profiles.trait[traits], ranker.popularity, ranker.shelf)
        is_wanted[wanted] = True
        hits = is_wanted[candidates.items]
        is_wanted[wanted] = False
        if hits.any():
            evidence = Evidence.of(history, candidates, ranker.popularity)
            had = events.item[events.kind == Kind.PURCHASE.value]
            if not history.is_whole:
                evidence = replace(evidence, bought=np.isin(candidates.items, had))
            every = set(wanted.tolist())
            tasks = every.difference(had.tolist()), every
            best = np.array([[DISCOUNTS[: max(len(task), 1)].sum()] for task in tasks], np.float32)
            yield shopper, _sampled(evidence, hits, best, random)


def _sampled(evidence: Evidence, hits: Array, best: Array, random: np.random.Generator) -> tuple[Array, ...]:
    """Priority sampling (Duffield, Lund and Thorup 2007), which keeps what was bought and favours what scores well."""
    bought = evidence.bought
    weight = np.sqrt(FIXED @ evidence.terms)
    weight /= np.where(bought, 2 * weight @ bought, weight @ ~bought) + TINY
    wanted = random.permutation((hits & (weight > 0)).nonzero()[0])
    weight[wanted], weight[wanted[:MOST_WANTED]] = 0, np.inf
    priority = weight / (1 - random.random(len(weight), np.float32))
    order = np.argsort(-priority)
    threshold = priority[order[WIDTH]] if len(order) > WIDTH else 0
    kept = order.take(np.arange(WIDTH), mode="clip")
    real = (np.arange(WIDTH) < len(order)) & (weight[kept] > 0)
    in_task = np.array([real & ~bought[kept], real])
    stands_for = in_task * np.maximum(threshold / (weight[kept] + TINY), 1)
    return evidence.terms.T[kept], evidence.features.T[kept], in_task * hits[kept] / best, stands_for
