"""The blend's user-based signal: what the shoppers most like this one have wanted lately."""

from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, eye_array, hstack, vstack

from cfrecommend.engine.clock import decay
from cfrecommend.engine.events import Array
from cfrecommend.engine.grouping import changes, starts_of
from cfrecommend.engine.kernels.similarity import inverse_norms, last_of_rows, strongest
from cfrecommend.engine.modelling.touches import Touches
from cfrecommend.engine.rows import Lists

MOST_SHOPPERS = 3000  # who get a row
MOST_SEARCHED = 50_000  # among whom similar ones are found
NEAREST, SHOWN, OFFERED = 100, 20, 60
PER_PRODUCT, PER_SHOPPER = 200, 200  # the most that are followed, which keeps the work from being quadratic


class Peers:
    def __init__(self, touches: Touches, half_lives: Array, listed: Array) -> None:
        self.touches, self.half_lives, self.listed = touches, half_lives, listed

    @cached_property
    def ids(self) -> Array:
        """The customers with the most recent history, of which a request can follow only a part."""
        return np.sort(self.touches.shopper[self._customers[:MOST_SHOPPERS]])

    def lists(self, ids: Array) -> dict[str, Lists]:
        shopper = self.touches.shopper
        tastes, holders, scale, lately = self._matrices
        rows = np.searchsorted(shopper[shopper > 0], ids)
        near = strongest(tastes, holders, NEAREST, rows=rows, row_scale=scale, column_scale=scale)
        similar = Lists.padded("similar_shoppers", shopper[near.ids[:, :SHOWN]], near.scores[:, :SHOWN])
        votes = near.to_matrix(len(shopper))
        votes.data **= 2
        own = tastes[rows]
        own.data[:] = -1e20  # which sinks what the shopper already has
        liked = strongest(
            csr_array(hstack([votes, eye_array(len(rows))], format="csr", dtype=np.float32)),
            vstack([lately, own], format="csr"),
            OFFERED,
            row_scale=1 / (votes.sum(axis=1) + 1e-9),
            column_scale=self.listed,
            min_overlap=2,
            skip_self=False,
        )
        return {"similar_shoppers": similar, "user_based": liked.to_lists("user_based")}

    @cached_property
    def _customers(self) -> Array:
        """Those with the most recent history first."""
        touches = self.touches
        weight = touches.by_customer * (decay(touches.age, self.half_lives[3]) + 0.1)
        history = np.add.reduceat(weight, np.flatnonzero(changes(touches.person))) * (touches.shopper > 0)
        return np.argsort(-history, kind="stable")[: np.count_nonzero(history)]

    @cached_property
    def _matrices(self) -> tuple[csr_array, csr_array, Array, csr_array]:
        touches, size = self.touches, len(self.listed)
        searched = np.zeros(len(touches.shopper), bool)
        searched[self._customers[:MOST_SEARCHED]] = True
        touches = touches[searched[touches.person]]
        starts = starts_of(np.bincount(touches.person, minlength=len(touches.shopper)))

        def matrix(values: Array) -> csr_array:
            whole = csr_array((values.astype(np.float32), touches.item, starts), shape=(len(starts) - 1, size))
            return last_of_rows(whole, PER_SHOPPER)

        rarity = (np.bincount(touches.item) + np.float32(5)) ** -0.25
        tastes = matrix(touches.strength * rarity[touches.item] * (decay(touches.age, self.half_lives[3]) + 0.5))
        lately = matrix(touches.strength * decay(touches.age, self.half_lives[2]) * touches.breadth**-0.25)
        return tastes, last_of_rows(tastes.T.tocsr(), PER_PRODUCT), inverse_norms(tastes), lately
