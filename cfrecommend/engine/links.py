"""The blend's lists of neighbours, and "also viewed", from what stands near each other in people's histories."""

from functools import cached_property

import numpy as np

from cfrecommend.engine.clock import decay
from cfrecommend.engine.events import Array
from cfrecommend.engine.rows import Lists
from cfrecommend.engine.touches import Touches
from cfrecommend.engine.walk import Sequences, Walk

LENGTHS = {"related": 50, "next": 40, "also_viewed": 20}
FAR, NEAR = 70, 20  # how many products away, in one history, two can be and still be linked


class Links:
    def __init__(self, touches: Touches, half_lives: Array, listed: Array) -> None:
        self.touches, self.half_lives, self.listed = touches, half_lives, listed

    def lists(self, name: str, items: Array) -> Lists:
        walk, per_source = getattr(self, f"_{name}")
        found = walk.best(items, LENGTHS[name])
        return Lists.padded(name, found.item, found.score * per_source[items, None])

    @cached_property
    def _histories(self) -> Sequences:
        return self._sequences(self.touches)

    @cached_property
    def _related(self) -> tuple[Walk, Array]:
        """Wanted by the same people. A broad history says little about any one pair."""
        touches = self.touches
        weight = touches.strength * touches.trust * np.sqrt(decay(touches.age, self.half_lives[3]) + 0.01)
        weight *= np.where(touches.shopper > 0, np.float32(1), np.float32(0.4))[
            touches.person
        ]  # One order is no history.
        target = weight * (np.minimum(touches.breadth, 2 * FAR) + 2) ** -0.6
        return self._walk(self._histories, weight, target, np.ones(2 * FAR + 1), damping=0.25)

    @cached_property
    def _next(self) -> tuple[Walk, Array]:
        """Wanted close together, and lately; what came after counts for more than what came before."""
        touches = self.touches
        weight = touches.strength * touches.trust * (decay(touches.age, self.half_lives[3] * 0.5) + 0.02)
        apart = np.arange(-NEAR, NEAR + 1)
        nearness = np.where(apart > 0, 1, 0.6) / (2 + np.abs(apart))
        return self._walk(self._histories, np.sqrt(weight * touches.trust), weight, nearness, damping=0.2)

    @cached_property
    def _also_viewed(self) -> tuple[Walk, Array]:
        viewed = self.touches.viewed
        touches = self.touches[viewed]
        weight = self.touches.trust[viewed] * np.sqrt(decay(touches.age, self.half_lives[3]) + 0.02)
        nearness = 1 / (2 + np.abs(np.arange(-NEAR, NEAR + 1)))
        return self._walk(self._sequences(touches), weight, weight, nearness, damping=0.3, min_people=2)

    def _sequences(self, touches: Touches) -> Sequences:
        people = np.arange(1, len(touches.shopper) + 1, dtype=np.int32)
        return Sequences(touches.item, touches.person, people, len(self.listed))

    def _walk(
        self, runs: Sequences, source: Array, target: Array, nearness: Array, damping: float, min_people: int = 1
    ) -> tuple[Walk, Array]:
        """A walk, and what to multiply each product's scores by to make them a share of its people.

        Damping marks down the products that everyone wants.
        """
        people = np.bincount(runs.item, source, runs.size)
        scale = (people + 1) ** -damping * self.listed
        return Walk(runs, source, target, nearness, scale, min_people), (people + 1) ** damping / (people + 2)
