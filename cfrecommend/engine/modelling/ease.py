"""EASE (Steck 2019): each product's buyers predicted from the other products, by ridge regression in closed form."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import lapack
from scipy.sparse import csr_array

from cfrecommend.engine.clock import decay
from cfrecommend.engine.events import Array
from cfrecommend.engine.modelling.touches import Touches
from cfrecommend.engine.rows import Lists

PENALTY = 25.0  # against the mean of the diagonal, so that it suits a shop of any size
GAIN = 2.5  # brings the weights to the scale of the other links
TASTES = 64
KEPT = 100
HEAD = 3000  # The matrix is dense, so it covers only the products with the most people.


@dataclass(frozen=True)
class Ease:
    products: Array  # rising
    ids: Array  # (products, k): the largest weights from each, padded with 0
    scores: Array
    tastes: Array  # (products, TASTES): unit vectors, close for products that the same kind of shopper wants

    @classmethod
    def none(cls) -> Self:
        ids, scores = np.zeros((0, 1), np.int32), np.zeros((0, 1), np.float32)
        return cls(ids[:, 0], ids, scores, scores)

    @classmethod
    def of(cls, touches: Touches, half_lives: Array, rise: Array) -> Self:
        """Of each product's weights, keeps those that are largest once multiplied by their target's rise."""
        recency = np.sqrt(decay(touches.age, 0.6 * half_lives[3]) + 0.02)
        weight = touches.strength * touches.by_customer * recency * touches.breadth**-0.25
        mass = np.bincount(touches.item, weight, len(rise))
        head = np.sort(np.argsort(-mass, kind="stable")[: min(HEAD, np.count_nonzero(mass))]).astype(np.int32)
        if len(head) < 2:
            return cls.none()
        x = csr_array((weight, (touches.person, touches.item)), shape=(len(touches.shopper), len(rise)))[:, head]
        gram = (x.T @ x).toarray(order="F")
        tastes = _tastes(gram)
        gram[np.diag_indices(len(head))] += PENALTY * gram.diagonal().mean()
        upper = lapack.spotri(lapack.spotrf(gram, overwrite_a=True)[0], overwrite_c=True)[0]
        weights = np.add(upper, upper.T, order="C")
        weights *= np.float32(-GAIN) / upper.diagonal()  # The diagonal comes out negative, and is dropped below.
        best = np.argpartition(weights * -rise[head], min(KEPT, len(head) - 1), axis=1)[:, :KEPT]
        best = np.take_along_axis(best, np.argsort(-np.take_along_axis(weights, best, 1), kind="stable"), 1)
        return cls(head, head[best], np.maximum(np.take_along_axis(weights, best, 1), 0), tastes)

    def lists(self, items: Array) -> Lists:
        known = np.isin(items, self.products)
        ids, scores = (np.zeros((len(items), self.ids.shape[1]), table.dtype) for table in (self.ids, self.scores))
        at = np.searchsorted(self.products, items[known])
        ids[known], scores[known] = self.ids[at], self.scores[at]
        return Lists.padded("ease", ids, scores)


def _tastes(gram: Array) -> Array:
    """The broad picture that is lost by keeping only the largest weights.

    These are the leading eigenvectors of co-occurrence, by subspace iteration, less the first, which is popularity.
    """
    scale = (gram.diagonal() + gram.diagonal().mean() / 5)[:, None] ** -0.5
    basis = np.random.default_rng(0).standard_normal((len(gram), min(TASTES + 16, len(gram))), np.float32)
    for _ in range(5):
        basis = np.linalg.qr(scale * (gram @ (scale * basis)))[0]
    values, vectors = np.linalg.eigh(basis.T @ (scale * (gram @ (scale * basis))))
    tastes = (basis @ vectors * np.sqrt(np.abs(values)))[:, -2 : -TASTES - 2 : -1]
    return np.ascontiguousarray(tastes / (np.linalg.norm(tastes, axis=1, keepdims=True) + 1e-9))
