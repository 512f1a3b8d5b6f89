"""The blend's lists of neighbours, and "also viewed", from what stands near each other in people's histories."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from cfrecommend.engine.clock import decay
from cfrecommend.engine.events import Array
from cfrecommend.engine.kernels.walk import Sequences, Walk
from cfrecommend.engine.modelling.touches import Touches
from cfrecommend.engine.rows import Lists

LENGTHS = {"related": 50, "next": 40, "also_viewed": 20}
FAR, NEAR = 70, 20  # how many products away, in one history, two can be and still be linked
APART = np.arange(-NEAR, NEAR + 1)


class Links:
    def __init__(self, touches: Touches, half_lives: Array, listed: Array) -> None:
        self.touches, self.half_lives, self.listed = touches, half_lives, listed

    def lists(self, name: str, items: Array) -> Lists:
        walk, per_source = getattr(self, f"_{name}")
        found = walk.best(items, LENGTHS[name])
        return Lists.padded(name, found.item, found.score * per_source[items, None])

    @cached_property
    def _histories(self) -> Sequences:
        return self._sequences(slice(None))

    def _voice(self, among: Array | slice = slice(None)) -> Array:
        """A link multiplies two of these. So strangers' links are like cosines, bounded however many they are."""
        return np.where(self.touches.by_customer[among], np.float32(1), np.sqrt(self.touches.trust[among]) / 2)

    @cached_property
    def _related(self) -> tuple[Walk, Array]:
        """Wanted by the same people. A broad history says little about any one pair, and a guest's order is none."""
        touches = self.touches
        weight = touches.strength * np.sqrt(decay(touches.age, self.half_lives[3]) + 0.01)
        weight *= np.where(touches.shopper > 0, np.float32(1), np.float32(0.4))[touches.person]
        target = weight * (np.minimum(touches.breadth, 2 * FAR) + 2) ** -0.6
        return self._walk(self._histories, self._voice(), weight, target, np.ones(2 * FAR + 1), damping=0.25)

    @cached_property
    def _next(self) -> tuple[Walk, Array]:
        """Wanted close together, and lately; what came after counts for more than what came before."""
        weight = self.touches.strength * (decay(self.touches.age, self.half_lives[3] / 2) + 0.02)
        nearness = np.where(APART > 0, 1, 0.6) / (2 + np.abs(APART))
        return self._walk(self._histories, self._voice(), np.sqrt(weight), weight, nearness, damping=0.2)

    @cached_property
    def _also_viewed(self) -> tuple[Walk, Array]:
        viewed = self.touches.viewed
        weight, nearness = np.sqrt(decay(self.touches.age[viewed], self.half_lives[3]) + 0.02), 1 / (5 + np.abs(APART))
        walk, per_source = self._walk(self._sequences(viewed), self._voice(viewed), weight, weight, nearness, 0.2)
        return replace(walk, min_people=2), per_source

    def _sequences(self, among: Array | slice) -> Sequences:
        touches, people = self.touches, np.arange(1, len(self.touches.shopper) + 1, dtype=np.int32)
        return Sequences(touches.item[among], touches.person[among], people, len(self.listed))

    def _walk(
        self, runs: Sequences, voice: Array, source: Array, target: Array, nearness: Array, damping: float
    ) -> tuple[Walk, Array]:
        """A walk, and what to multiply each product's scores by to make them a share of its people.

        Damping marks down the products that everyone wants.
        """
        people = np.bincount(runs.item, source * voice * voice, runs.size)
        heard = source * voice
        walk = Walk(
            runs, heard, heard if target is source else target * voice, nearness, (people + 1) ** -damping * self.listed
        )
        return walk, (people + 1) ** damping / (people + 2)
