"""Learns the blend's weights by replaying the shop's latest periods, and checks them on shoppers that are held out."""

from collections.abc import Callable, Iterator

import numpy as np

from cfrecommend.engine.behaviour import scramble
from cfrecommend.engine.cases import Cases, replay
from cfrecommend.engine.events import Array, Events, Kind, Shop
from cfrecommend.engine.fitting import fit, loss
from cfrecommend.engine.learned import Learned
from cfrecommend.engine.model import Model
from cfrecommend.engine.params import Params
from cfrecommend.engine.weights import Weights

Progress = Callable[[str, float], None]
MOST_CUTS, EVENTS_FOR_CUTS = 6, 2_000_000  # Each cut is a build, so a larger shop gets fewer.
MOST_SHOPPERS, FEWEST_CASES = 10_000, 100  # over all cuts
HELD_OUT = 0.12  # of shoppers, always the same ones, so that no earlier weights were fitted on them either


def learn(
    shop: Shop, params: Params, previous: Learned | None = None, progress: Progress = lambda stage, fraction: None
) -> Learned:
    """New EASE weights, and whichever blend does best on the held-out shoppers: a new, the previous or the fixed."""
    model = Model(shop, params)
    rivals = [("fixed", Weights.fixed())]
    if previous and previous.note in ("learned", "kept"):
        rivals.append(("kept", previous.blend))
    training, held_out = _gather(model, progress)
    if len(training) < FEWEST_CASES or not held_out:
        note, weights = rivals[-1] if len(rivals) > 1 else ("too_small", Weights.fixed())
    else:
        progress("learning", 0.8)
        checks = Cases.joined(held_out)
        rivals[:0] = [("learned", weights) for weights in fit(Cases.joined(training))]
        note, weights = min(rivals, key=lambda rival: loss(rival[1], checks))
    return Learned(weights, model.fit_ease(), note)


def _gather(model: Model, progress: Progress) -> tuple[list[tuple[Array, ...]], list[tuple[Array, ...]]]:
    training: list[tuple[Array, ...]] = []
    held_out: list[tuple[Array, ...]] = []
    cuts = min(max(EVENTS_FOR_CUTS // max(len(model.events), 1), 1), MOST_CUTS)
    for done, (past, future) in enumerate(_splits(model, cuts)):
        progress("learning", 0.8 * done / cuts)
        sold = future[(future.kind == Kind.PURCHASE) & (future.shopper > 0)]
        returning = np.unique(sold.shopper)
        returning = returning[np.isin(returning, past.shopper)]
        if len(returning) * cuts < FEWEST_CASES:
            break
        shoppers = returning[np.argsort(scramble(returning + len(past)), kind="stable")[: MOST_SHOPPERS // cuts]]
        aside = set(shoppers[scramble(shoppers) < HELD_OUT].tolist())
        for shopper, case in replay(model.earlier(past), sold, shoppers):
            (held_out if shopper in aside else training).append(case)
    return training, held_out


def _splits(model: Model, cuts: int) -> Iterator[tuple[Events, Events]]:
    """Pasts and what followed them, latest first. Events that span no more than a day are split by chance."""
    events, clock = model.events, model.clock
    for cut in range(cuts):
        if clock.ages[0] > 1:
            age = clock.period * (1.0 + 0.6 * cut)
            before = events.time <= clock.time_at(age)
            yield events[before], events[~before & (events.time <= clock.time_at(age - 1.6 * clock.period))]
        else:
            later = (scramble(events.shopper.astype(np.int64) * model.size + events.item) + cut / cuts) % 1 < 0.15
            yield events[~later], events[later]
