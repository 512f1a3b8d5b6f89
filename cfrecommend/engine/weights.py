"""The blend's score: (the weighted sum of the terms) * (a correction that a small network makes from the context)."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from cfrecommend.engine.events import Array
from cfrecommend.engine.signals import FEATURES, SIGNALS, TERMS

FIXED = np.array(list(TERMS.values()), np.float32)
MEMBERS = np.array([[term in terms for term in TERMS] for terms in SIGNALS.values()], np.float32)  # (signals, terms)
# For the features of pairs.Partners.
FIXED_PAIR = np.array([0.8, 0.3, 0.3, 0.5, 0.05, -0.3, 0.1, 0.25, -0.1], np.float32)
MOST_CORRECTION = 8.0  # as a natural logarithm


@dataclass(frozen=True)
class Weights:
    terms: Array
    # The network, which has no units until it is learned. Features are held to the range that it has seen.
    low: Array  # (features, 1)
    high: Array
    hidden: Array  # (units, features)
    bias: Array  # (units, 1)
    output: Array  # (units,)
    pair: Array  # for "also bought"

    @classmethod
    def fixed(cls, terms: Array = FIXED) -> Self:
        nothing = np.zeros((0, 1), np.float32)
        return cls(terms, nothing, nothing, nothing, nothing, nothing[:, 0], FIXED_PAIR)

    @classmethod
    def of(cls, arrays: Mapping[str, Array]) -> Self:
        if arrays["names"].tolist() != list(TERMS) or (len(arrays["low"]) or FEATURES, len(arrays["pair"])) != (
            FEATURES,
            len(FIXED_PAIR),
        ):
            raise ValueError("These weights are for other signals. Rebuild to replace them.")
        return cls(*(arrays[name] for name in cls.__dataclass_fields__))

    def arrays(self) -> dict[str, Array]:
        return {"names": np.array(list(TERMS)), **vars(self)}

    def by_signal(self) -> dict[str, float]:
        """Each signal's weight, where 1 is its fixed weight."""
        return dict(zip(SIGNALS, (MEMBERS @ self.terms / (MEMBERS @ FIXED)).tolist(), strict=True))

    def overridden(self, weights: Mapping[str, float]) -> Self:
        """With these signals' weights replaced. The terms within a signal keep their proportions."""
        factors = np.array([weights.get(name, own) / own for name, own in self.by_signal().items()], np.float32)
        return replace(self, terms=self.terms * (factors @ MEMBERS))

    def score(self, terms: Array, features: Array) -> Array:
        """For (TERMS, candidates) and (features, candidates). Learning, evaluation and serving all score here."""
        scores: Array = (self.terms @ terms) * self._correction(features)
        return scores

    def _correction(self, features: Array) -> Array:
        if not len(self.output):
            return np.ones(features.shape[1], np.float32)
        # A few units at a time, since BLAS would wake threads for one large product, and a request wait for them.
        held = np.maximum(features, self.low)
        np.minimum(held, self.high, out=held)
        units = (self.hidden.reshape(-1, 8, FEATURES) @ held).reshape(len(self.output), held.shape[1])
        units += self.bias
        logs = self.output @ np.maximum(units, 0, out=units)
        factors: Array = np.exp(np.minimum(np.maximum(logs, -MOST_CORRECTION), MOST_CORRECTION))
        return factors
