"""Learns the blend's weights by replaying the shop's latest periods, and checks them on shoppers that are held out."""

from collections.abc import Callable, Iterator

import numpy as np

from cfrecommend.engine import blend
from cfrecommend.engine.behaviour import scramble
from cfrecommend.engine.cases import Case, cases, returning
from cfrecommend.engine.ease import Ease
from cfrecommend.engine.events import Events, Shop
from cfrecommend.engine.fitting import Sample, fit
from cfrecommend.engine.learned import Learned
from cfrecommend.engine.model import Model
from cfrecommend.engine.params import Params
from cfrecommend.engine.weights import Weights

__all__ = ["Learned", "learn"]

Progress = Callable[[str, float], None]
MOST_CUTS, EVENTS_FOR_CUTS = 6, 2_000_000  # Each cut is a build, so a larger shop gets fewer.
MOST_CASES, FEWEST_CASES, MOST_CHECKS = 10_000, 100, 600
HELD_OUT = 0.15  # of shoppers, always the same ones, so that no earlier weights were fitted on them either


def learn(
    shop: Shop, params: Params, previous: Learned | None = None, progress: Progress = lambda stage, fraction: None
) -> Learned:
    model = Model(shop, params)
    ease = Ease.of(model.touches, model.half_lives, model.size)
    samples, checks = _gather(model, progress)
    if len(samples) < FEWEST_CASES or not checks:
        return (
            Learned(previous.blend, ease, "kept") if previous and previous.note != "too_small" else Learned(ease=ease)
        )
    progress("fitting", 0.8)
    summed, corrected = fit(samples)
    rivals = [("learned", corrected), ("learned", summed), ("fixed", Weights.fixed())]
    if previous:
        rivals.append(("kept", previous.blend))
    note, weights = max(rivals, key=lambda rival: _quality(rival[1], checks))
    return Learned(weights, ease, note)


def _gather(model: Model, progress: Progress) -> tuple[list[Sample], list[Case]]:
    random = np.random.default_rng(0)
    samples: list[Sample] = []
    checks: list[Case] = []
    cuts = min(max(EVENTS_FOR_CUTS // max(len(model.events), 1), 1), MOST_CUTS)
    for done, (past, future) in enumerate(_splits(model, cuts)):
        progress("learning", 0.8 * done / cuts)
        shoppers = returning(past, future)[: MOST_CASES // cuts]
        if len(shoppers) * cuts < FEWEST_CASES:
            break
        held_out = scramble(shoppers) < HELD_OUT
        for check, case in zip(held_out, cases(model.shop, model.params, past, future, shoppers), strict=True):
            if not case.gains.any():
                continue
            if not check:
                samples.append(Sample.of(case, random))
            elif len(checks) < MOST_CHECKS:
                checks.append(case)
    return samples, checks


def _splits(model: Model, cuts: int) -> Iterator[tuple[Events, Events]]:
    """Pasts and the periods that followed them, latest first. Events without times are split by chance."""
    events, clock = model.events, model.clock
    for cut in range(cuts):
        start, end = (clock.time_at(clock.period * (cut / 2 + edge)) for edge in (1, 0))
        before = events.time <= start
        if clock.ages[0] > 1:
            yield events[before], events[~before & (events.time <= end)]
        else:
            later = (scramble(events.shopper.astype(np.int64) * model.size + events.item) + cut / cuts) % 1 < 0.15
            yield events[~later], events[later]


def _quality(weights: Weights, checks: list[Case]) -> float:
    """NDCG at 10, with and without repeats alike."""
    found = sum(case.ndcg(blend.score(case.terms, case.features, weights)) for case in checks)
    return float(np.prod(found + 1e-6))
