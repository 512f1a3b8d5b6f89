"""Fits the blend to cases, so that what was bought takes as large a share as it can of a shopper's total score."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import minimize

from cfrecommend.engine.cases import Case
from cfrecommend.engine.events import Array
from cfrecommend.engine.weights import FIXED, Weights

SAMPLE, MOST_WANTED = 64, 24  # of a case's candidates
UNITS = 48
BATCH, EPOCHS, RATE = 64, 10, 0.01
SHRINK = 20.0  # how hard the network is pulled to no correction at all, against the evidence of the cases
TINY = np.float32(1e-20)


@dataclass(frozen=True)
class Sample:
    """A few candidates that stand for all of a case's. With several cases, each array has them as its first axis."""

    terms: Array  # (candidates, TERMS)
    features: Array  # (candidates, features)
    gains: Array  # (2, candidates)
    stands_for: Array  # (2, candidates): how many of each task's candidates this one stands for

    @classmethod
    def of(cls, case: Case, random: np.random.Generator) -> Self:
        """Priority sampling, which keeps what was bought and favours what scores well."""
        weight = np.sqrt(FIXED @ case.terms)
        weight /= np.bincount(case.bought, weight)[case.bought.astype(int)] * (1 + case.bought) + TINY
        wanted = random.permutation(np.flatnonzero(case.gains[1]))
        weight[wanted], weight[wanted[:MOST_WANTED]] = 0, np.inf
        priority = weight / (1 - random.random(len(weight)))
        order = np.argsort(-priority)
        threshold = priority[order[SAMPLE]] if len(order) > SAMPLE else 0
        kept = np.resize(order, SAMPLE)
        real = (np.arange(SAMPLE) < len(order)) & (weight[kept] > 0)
        counts = (np.maximum(threshold / (weight[kept] + TINY), 1) * real).astype(np.float32)
        stands_for = np.stack([counts * ~case.bought[kept], counts])
        return cls(case.terms.T[kept], case.features.T[kept], case.gains[:, kept] * real, stands_for)


def fit(samples: Sequence[Sample]) -> tuple[Weights, Weights]:
    """The weighted sum alone, and with its correction."""
    every = Sample(*(np.stack([vars(sample)[name] for sample in samples]) for name in Sample.__dataclass_fields__))
    terms = _fit_terms(every)
    return Weights.fixed(terms), _fit_network(every, terms)


def _loss(scores: Array, gains: Array, stands_for: Array) -> tuple[float, Array]:
    """Cross-entropy for both tasks, and its slope against the logarithm of each score."""
    mass = scores[:, None] * stands_for
    totals = mass.sum(axis=2, keepdims=True) + TINY
    due = gains.sum(axis=2, keepdims=True)
    wanted = gains.sum(axis=1)
    loss = np.sum(due * np.log(totals), dtype=float) - np.sum(wanted * np.log(scores), dtype=float)
    return float(loss), (mass * (due / totals)).sum(axis=1) - wanted


def _fit_terms(every: Sample) -> Array:
    flat = every.terms.reshape(-1, len(FIXED))

    def objective(logs: Array) -> tuple[float, Array]:
        weights = (FIXED * np.exp(logs)).astype(np.float32)
        scores = flat @ weights + TINY
        loss, slope = _loss(scores.reshape(-1, SAMPLE), every.gains, every.stands_for)
        return loss + logs @ logs, (slope.ravel() / scores) @ flat * weights + 2 * logs

    bounds = [(-4, 4)] * len(FIXED)
    best = minimize(objective, np.zeros(len(FIXED)), jac=True, bounds=bounds, options={"maxiter": 20})
    weights: Array = (FIXED * np.exp(best.x)).astype(np.float32)
    return weights


def _fit_network(every: Sample, terms: Array) -> Weights:
    """One hidden layer, by Adam with a falling rate."""
    random = np.random.default_rng(0)
    count, width = len(every.gains), every.features.shape[2]
    flat = every.features.reshape(-1, width)
    low, high = flat.min(axis=0), flat.max(axis=0)
    some = flat[:: len(flat) // 50_000 + 1]
    mean, scale = some.mean(axis=0), (high > low) / (some.std(axis=0) + np.float32(0.2))
    flat -= mean
    flat *= scale
    base = every.terms @ terms + TINY
    hidden = random.normal(0, 0.5 * width**-0.5, (width, UNITS)).astype(np.float32)
    values = [hidden, np.zeros(UNITS, np.float32), random.normal(0, 0.02, UNITS).astype(np.float32)]
    means, squares = ([np.zeros_like(value) for value in values] for _ in range(2))
    steps = max(EPOCHS * count // BATCH, 300)
    batches = np.concatenate([random.permutation(count) for _ in range(steps * BATCH // count + 1)])
    for step in range(1, steps + 1):
        batch = batches[(step - 1) * BATCH : step * BATCH]
        hidden, bias, output = values
        inputs = every.features[batch].reshape(-1, width)
        units = inputs @ hidden
        units += bias
        np.maximum(units, 0, out=units)
        scores = base[batch] * np.exp(np.clip(units @ output, -20, 20)).reshape(-1, SAMPLE)
        slope = _loss(scores, every.gains[batch], every.stands_for[batch])[1].ravel() / BATCH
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
    return Weights(terms, low[:, None], high[:, None], hidden, (bias - hidden @ mean)[:, None], output)
