"""What a build knows about the catalogue as a whole. It holds nothing of any one shopper."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from cfrecommend.engine import archive
from cfrecommend.engine.clock import Clock
from cfrecommend.engine.events import Array, Events
from cfrecommend.engine.weights import Weights

# The first nine count people, most with a half-life. "Tried" is bought for the first time; "wanted" is any behaviour.
FACTS = (
    "sold_brief",
    "sold_short",
    "sold_middling",
    "sold_long",
    "tried_short",
    "tried_middling",
    "wanted_short",
    "wanted_long",
    "people",
    "repeat_rate",  # the share of its buyers who bought it again
    "conversion",  # the share of the customers who touched it that bought it
    "interval",  # days of trading between one shopper's purchases of it
    "first_sold",  # days of trading ago
    "last_sold",
)
COUNTS = 9


@dataclass(frozen=True)
class Overview:
    clock: Clock
    weights: Weights
    half_lives: Array
    # By product id:
    listed: Array
    category: Array
    fingerprint: Array  # of its name, for diversity
    orders: Array  # how many baskets hold it
    sales: Array  # (products, 5), as Orders.sales gives them
    facts: Array  # (products, FACTS)
    # What shoppers with a trait buy most:
    traits: Array  # rising
    trait_items: Array  # (traits, k), padded with 0
    trait_shares: Array
    # The most wanted products, and a unit vector for each that is close to those of products with the same public:
    taste_items: Array  # rising
    tastes: Array
    baskets: int  # in the whole shop

    @classmethod
    def empty(cls) -> Self:
        """The overview of a shop with no build."""
        one, none = np.zeros(1, np.int32), np.zeros((0, 1), np.int32)
        facts = np.zeros((1, len(FACTS)), np.float32)
        by_product = one > 0, one, one.astype(np.uint64), one, np.zeros((1, 5), np.float16), facts
        return cls(
            Clock.of(Events.of()),
            Weights.fixed(),
            np.ones(4, np.float32),
            *by_product,
            none[:, 0],
            none,
            none,
            none[:, 0],
            none,
            0,
        )

    def __len__(self) -> int:
        return len(self.listed)

    def fact(self, name: str) -> Array:
        return self.facts[:, FACTS.index(name)]

    def to_bytes(self) -> bytes:
        plain = {spec.name: getattr(self, spec.name) for spec in fields(self)[2:]}
        return archive.dump(**vars(self.clock), **self.weights.arrays(), **plain)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """Raises ValueError if the bytes are damaged."""
        with archive.load(data) as arrays:
            clock = Clock(arrays["times"], arrays["ages"], float(arrays["period"]))
            plain = {spec.name: arrays[spec.name] for spec in fields(cls)[2:-1]}
            return cls(clock, Weights.of(arrays), **plain, baskets=int(arrays["baskets"]))
