"""Fits the blend to cases, so that what was bought takes as large a share as it can of a shopper's total score."""

from dataclasses import replace

import numpy as np
from scipy.optimize import minimize

from cfrecommend.engine.events import Array
from cfrecommend.engine.training.cases import TINY, WIDTH, Cases
from cfrecommend.engine.weights import FIXED, FIXED_PAIR, Weights

UNITS = 32
BATCH, EPOCHS, RATE = 64, 10, 0.01
SHRINK = 50.0  # how hard the network is pulled to no correction at all, against the evidence of the cases


def fit(cases: Cases) -> list[Weights]:
    """The weighted sum with its correction, with half of it, and with none. The cases' features are spoilt."""
    weights = _fit_network(cases, _fit_terms(cases))
    return [weights, replace(weights, output=weights.output / 2), Weights.fixed(weights.terms)]


def loss(weights: Weights, cases: Cases) -> float:
    """Lower is better."""
    scores = weights.score(*(table.reshape(len(cases) * WIDTH, -1).T for table in (cases.terms, cases.features)))
    return _loss(scores.reshape(-1, WIDTH) + TINY, cases.gains, cases.stands_for)[0]


def _loss(scores: Array, gains: Array, stands_for: Array) -> tuple[float, Array]:
    """Cross-entropy for both tasks, and its slope against the logarithm of each score."""
    mass = scores[:, None] * stands_for
    totals = mass.sum(axis=2, keepdims=True) + TINY
    due = gains.sum(axis=2, keepdims=True)
    wanted = gains.sum(axis=1)
    loss = np.sum(due * np.log(totals), dtype=float) - np.sum(wanted * np.log(scores), dtype=float)
    return float(loss), (mass * (due / totals)).sum(axis=1) - wanted


def _fit_terms(cases: Cases) -> Array:
    flat = cases.terms.reshape(-1, len(FIXED))

    def objective(logs: Array) -> tuple[float, Array]:
        weights = (FIXED * np.exp(logs)).astype(np.float32)
        scores = flat @ weights + TINY
        loss, slope = _loss(scores.reshape(-1, WIDTH), cases.gains, cases.stands_for)
        return loss + logs @ logs / 2, (slope.ravel() / scores) @ flat * weights + logs

    bounds = [(-5, 5)] * len(FIXED)
    best = minimize(objective, np.zeros(len(FIXED)), jac=True, bounds=bounds, options={"maxiter": 20})
    # Only proportions were learned. With the total that the fixed weights give, a term that the shop has yet to use,
    # such as views after an import of orders alone, keeps its fixed weight and its place among the others.
    totals, weights = flat.sum(axis=0), FIXED * np.exp(best.x)
    return np.where(totals > 0, weights * (totals @ FIXED) / (totals @ weights), FIXED).astype(np.float32)


def _fit_network(cases: Cases, terms: Array) -> Weights:
    """One hidden layer, by Adam with a falling rate."""
    random = np.random.default_rng(0)
    count, width = len(cases.gains), cases.features.shape[2]
    flat = cases.features.reshape(-1, width)
    low, high = flat.min(axis=0), flat.max(axis=0)
    some = flat[:: len(flat) // 50_000 + 1]
    mean, scale = some.mean(axis=0), (high > low) / (some.std(axis=0) + np.float32(0.2))
    flat -= mean
    flat *= scale
    base = cases.terms @ terms + TINY
    hidden = random.normal(0, 0.5 * width**-0.5, (width, UNITS)).astype(np.float32)
    values = [hidden, np.zeros(UNITS, np.float32), random.normal(0, 0.02, UNITS).astype(np.float32)]
    means, squares = ([np.zeros_like(value) for value in values] for _ in range(2))
    steps = max(EPOCHS * count // BATCH, 150)
    batches = np.concatenate([random.permutation(count) for _ in range(steps * BATCH // count + 1)])
    for step in range(1, steps + 1):
        batch = batches[(step - 1) * BATCH : step * BATCH]
        hidden, bias, output = values
        inputs = cases.features[batch].reshape(-1, width)
        units = inputs @ hidden
        units += bias
        np.maximum(units, 0, out=units)
        scores = base[batch] * np.exp(np.clip(units @ output, -20, 20)).reshape(-1, WIDTH)
        slope = _loss(scores, cases.gains[batch], cases.stands_for[batch])[1].ravel() / BATCH
        back = (units > 0) * slope[:, None]
        slopes = inputs.T @ back * output, slope @ (units > 0) * output, slope @ units
        rate = RATE * min(step / 20, 1 - (step - 1) / steps)
        for value, own, first, second in zip(values, slopes, means, squares, strict=True):
            own += SHRINK / count * value
            first += 0.1 * (own - first)
            second += 0.01 * (own * own - second)
            value -= rate * (1 - 0.99**step) ** 0.5 / (1 - 0.9**step) * first / (np.sqrt(second) + 1e-8)
    hidden, bias, output = values
    hidden = np.ascontiguousarray(hidden.T * scale)
    return Weights(terms, low[:, None], high[:, None], hidden, (bias - hidden @ mean)[:, None], output, FIXED_PAIR)
