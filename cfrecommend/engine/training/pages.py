"""Learns the weights of "also bought": given one product of a later order, the others should score highest."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from cfrecommend.engine.behaviour import scramble
from cfrecommend.engine.events import Array, Events
from cfrecommend.engine.modelling.model import Model
from cfrecommend.engine.modelling.orders import Orders
from cfrecommend.engine.training.metrics import DISCOUNTS
from cfrecommend.engine.weights import FIXED_PAIR

MOST_PAGES, FEWEST_PAGES = 4000, 300  # at one cut; and over all, with something to find
HELD_OUT = 0.25  # of orders, always the same ones
PULL = 10.0  # towards the fixed weights
# However the data falls, more orders together must count for more.
BOUNDS = [(0.5, 2), (0, 1), (0, 2), (0, 2), *[(-1, 1)] * (len(FIXED_PAIR) - 4)]

# For each page: its partners' features, what finding each adds to NDCG, which of them exist, and if it is held out.
Pages = tuple[Array, Array, Array, Array]


def pages(model: Model, future: Events) -> Pages:
    """One page for each of some orders that the model has not seen."""
    orders = Orders.of(future, model.size)
    runs, sizes = orders.runs, np.diff(orders.runs.starts)
    random = np.random.default_rng(0)
    chosen = random.permutation(np.flatnonzero(sizes > 1))[:MOST_PAGES]
    shown, page = np.unique(runs.item[runs.starts[chosen] + random.integers(sizes[chosen])], return_inverse=True)
    partners = model.partners(shown)
    items = partners.found.item[page]
    lines = (runs.run.astype(np.int64) << 32) + runs.item  # rising
    wanted = (chosen[:, None] << 32) + items
    hits = lines.take(np.searchsorted(lines, wanted), mode="clip") == wanted
    gains = hits / np.cumsum(DISCOUNTS).take(sizes[chosen] - 2, mode="clip")[:, None]
    held_out = scramble(orders.time[chosen] + runs.item[runs.starts[chosen]]) < HELD_OUT
    useful = hits.any(axis=1)
    return partners.features[page[useful]], gains[useful], items[useful] > 0, held_out[useful]


def fit_pairs(each: Sequence[Pages], previous: Array) -> Array:
    """New weights if there are enough pages, and they do no worse than the previous or the fixed on those held out."""
    if sum(len(part[0]) for part in each) < FEWEST_PAGES:
        return previous
    *tables, held_out = (np.concatenate(parts) for parts in zip(*each, strict=True))
    training, checks = ([table[chosen] for table in tables] for chosen in (~held_out, held_out))

    def objective(weights: Array) -> tuple[float, Array]:
        (loss, slope), away = _loss(weights, *training), weights - FIXED_PAIR
        return loss + PULL * float(away @ away) / 2, slope + PULL * away

    fitted = minimize(objective, FIXED_PAIR.astype(float), jac=True, bounds=BOUNDS, options={"maxiter": 30}).x
    rivals = fitted.astype(np.float32), (fitted.astype(np.float32) + FIXED_PAIR) / 2, previous, FIXED_PAIR
    best: Array = min(rivals, key=lambda weights: _loss(weights, *checks)[0])
    return best


def _loss(weights: Array, features: Array, gains: Array, real: Array) -> tuple[float, Array]:
    flat = features.reshape(-1, len(weights))
    logs = log_softmax(np.where(real, (flat @ weights.astype(np.float32)).reshape(real.shape), -1e4), axis=1)
    slopes = np.exp(logs) * gains.sum(axis=1, keepdims=True) - gains
    return float(-np.sum(gains * logs)), slopes.astype(np.float32).ravel() @ flat
