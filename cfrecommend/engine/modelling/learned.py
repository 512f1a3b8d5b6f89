"""The slow-moving parts of a build, which are fitted on their own schedule and carried from one build to the next."""

from dataclasses import dataclass, field
from typing import Self

from cfrecommend.engine import archive
from cfrecommend.engine.modelling.ease import Ease
from cfrecommend.engine.weights import Weights


@dataclass(frozen=True)
class Learned:
    """The note says where the weights came from:

    learned     from the shop's latest orders
    kept        the previous ones, since the new did worse on orders that they were not fitted on
    fixed       the fixed ones, for that same reason
    too_small   the fixed ones, since too few known shoppers have ordered again
    """

    blend: Weights = field(default_factory=Weights.fixed)
    ease: Ease = field(default_factory=Ease.none)
    note: str = "too_small"

    @property
    def weights(self) -> dict[str, float]:
        return self.blend.by_signal()

    def to_bytes(self) -> bytes:
        return archive.dump(**self.blend.arrays(), **vars(self.ease), note=self.note)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """Raises ValueError if the bytes are damaged, or from a version with other signals."""
        with archive.load(data) as arrays:
            return cls(
                Weights.of(arrays), Ease(*(arrays[name] for name in Ease.__dataclass_fields__)), str(arrays["note"])
            )
