"""Learns the blend's weights by replaying the shop's latest periods, and checks them on shoppers that are held out."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np
from threadpoolctl import ThreadpoolController

from cfrecommend.engine.behaviour import scramble, worth
from cfrecommend.engine.events import Array, Events, Kind, Shop
from cfrecommend.engine.modelling.learned import Learned
from cfrecommend.engine.modelling.model import Model
from cfrecommend.engine.params import Params
from cfrecommend.engine.training.cases import Cases, replay
from cfrecommend.engine.training.fitting import fit, loss
from cfrecommend.engine.training.pages import Pages, fit_pairs, pages
from cfrecommend.engine.weights import Weights

Progress = Callable[[str, float], None]
MOST_CUTS, EVENTS_FOR_CUTS = 6, 1_900_000  # Each cut is a build, so a larger shop gets fewer.
MOST_SHOPPERS, FEWEST_CASES = 10_000, 100  # over all cuts
MOST_AT_A_CUT = 4000
MOST_EVENTS = 3_000_000  # Past this, a cut is made of a sample of the shoppers.
HELD_OUT = 0.12  # of shoppers, always the same ones, so that no earlier weights were fitted on them either
BLAS = ThreadpoolController()


# BLAS threads gain little on these small matrices, spin on a busy machine, and make the result depend on their number.
@BLAS.wrap(limits=1, user_api="blas")  # type: ignore[untyped-decorator]
def learn(
    shop: Shop, params: Params, previous: Learned | None = None, progress: Progress = lambda stage, fraction: None
) -> Learned:
    """New EASE weights, and whichever blend does best on the held-out shoppers: a new, the previous or the fixed."""
    model = Model(shop, params)
    rivals = [("fixed", Weights.fixed())]
    if previous and previous.note in ("learned", "kept"):
        rivals.append(("kept", previous.blend))
    found = _gather(model, progress)
    progress("learning", 0.8)
    if len(found.training) < FEWEST_CASES or not found.held_out:
        note, weights = rivals[-1] if len(rivals) > 1 else ("too_small", Weights.fixed())
    else:
        checks = Cases.joined(found.held_out)
        rivals[:0] = [("learned", weights) for weights in fit(Cases.joined(found.training))]
        note, weights = min(rivals, key=lambda rival: loss(rival[1], checks))
    pair = fit_pairs(found.pages, (previous or Learned()).blend.pair)
    return Learned(replace(weights, pair=pair), model.fit_ease(), note)


@dataclass(frozen=True)
class _Gathered:
    training: list[tuple[Array, ...]] = field(default_factory=list)
    held_out: list[tuple[Array, ...]] = field(default_factory=list)
    pages: list[Pages] = field(default_factory=list)


def _gather(model: Model, progress: Progress) -> _Gathered:
    found = _Gathered()
    cuts = min(
        max(EVENTS_FOR_CUTS // max(int(np.count_nonzero(worth(model.shop.events, model.params))), 1), 1), MOST_CUTS
    )
    for done, (past, future) in enumerate(_splits(model, cuts)):
        progress("learning", 0.8 * done / cuts)
        sold = future[future.kind == Kind.PURCHASE]
        returning = np.unique(sold.shopper[sold.shopper > 0])
        returning = returning[np.isin(returning, past.shopper)]
        if len(returning) * cuts < FEWEST_CASES:
            break
        shoppers = returning[np.argsort(scramble(returning + len(past)), kind="stable")]
        shoppers = shoppers[: min(MOST_SHOPPERS // cuts, MOST_AT_A_CUT)]
        earlier, aside = model.earlier(past), set(shoppers[scramble(shoppers) < HELD_OUT].tolist())
        for shopper, case in replay(earlier, sold, shoppers):
            (found.held_out if shopper in aside else found.training).append(case)
        found.pages.append(pages(earlier, sold))
    return found


def _splits(model: Model, cuts: int) -> Iterator[tuple[Events, Events]]:
    """Pasts and what followed them, latest first. Events that span no more than a day are split by chance."""
    events, clock = model.shop.events, model.clock
    person = np.where(events.shopper > 0, events.shopper, events.order)
    events = events[(scramble(~person) * len(events) < MOST_EVENTS) & (worth(events, model.params) > 0)]
    for cut in range(cuts):
        if clock.ages[0] > 1:
            age = clock.period * (1.0 + 0.6 * cut)
            before = events.time <= clock.time_at(age)
            yield events[before], events[~before & (events.time <= clock.time_at(age - 1.6 * clock.period))]
        else:
            later = (scramble(events.shopper.astype(np.int64) * model.size + events.item) + cut / cuts) % 1 < 0.15
            yield events[~later], events[later]
