"""Every value that staff can tune, with its default, its range and whether changing it needs a rebuild."""

from collections.abc import Mapping
from dataclasses import Field, asdict, dataclass, field, fields
from typing import Any, Self

from cfrecommend.engine.signals import SIGNALS

METHODS = ("blend", "item_based", "user_based", "rules", "best_sellers")
MEASURES = ("cosine", "shared_cosine", "pearson", "euclidean", "cooccurrence")
MAX_WEIGHT = 100.0


def _number(default: float | None, low: float, high: float, *, rebuild: bool = True) -> Any:
    return field(default=default, metadata={"low": low, "high": high, "rebuild": rebuild})


def _choice(*choices: str | bool, rebuild: bool = True) -> Any:
    return field(default=choices[0], metadata={"choices": choices, "rebuild": rebuild})


@dataclass(frozen=True)
class Params:
    # What ranks "recommended for you".
    method: str = _choice(*METHODS)

    # Interest: what each behaviour adds to a shopper's score for a product. A weight of 0 ignores the behaviour.
    view_weight: float = _number(0.1, 0, 10)
    favourite_weight: float = _number(1.0, 0, 10)
    cart_weight: float = _number(1.0, 0, 10)
    purchase_weight: float = _number(2.0, 0, 10)
    review_weight: float = _number(3.0, 0, 10)
    share_weight: float = _number(1.0, 0, 10)
    cap: float = _number(10.0, 0.1, 100)

    # Half-lives in days of trading; None chooses them from the data.
    short_half_life: float | None = _number(None, 0.01, 3650)
    long_half_life: float | None = _number(None, 0.01, 36500)

    # Item-based and user-based filtering.
    item_measure: str = _choice(*MEASURES)
    user_measure: str = _choice(*MEASURES)
    merge: str = _choice("sum", "max", rebuild=False)
    item_neighbours: int = _number(50, 1, 200)
    user_neighbours: int = _number(50, 1, 200)
    item_threshold: float = _number(0.0, 0, 1)
    user_threshold: float = _number(0.0, 0, 1)
    min_overlap: int = _number(2, 1, 100)
    shrinkage: float = _number(5.0, 0, 1000)
    compare_over: str = _choice("products", "categories")
    profile_weight: float = _number(0.2, 0, 1)

    # Association rules, and what it takes to claim that people bought two products.
    basket: str = _choice("order", "shopper")
    min_support: float = _number(0.0, 0, 1)
    min_confidence: float = _number(0.05, 0, 1)
    min_lift: float = _number(1.2, 0, 100)
    max_rule_size: int = _number(3, 2, 5)
    min_buyers: int = _number(3, 1, 1000)

    # Lists.
    personal_diversity: float = _number(0.0, 0, 1, rebuild=False)
    product_diversity: float = _number(0.0, 0, 1, rebuild=False)
    repeats: bool = _choice(False, True, rebuild=False)

    # Signal weights that replace the learned ones, by signal name.
    weights: Mapping[str, float] = field(
        default_factory=dict, hash=False, metadata={"low": 0, "high": MAX_WEIGHT, "rebuild": False}
    )

    def __post_init__(self) -> None:
        for spec in fields(self):
            if spec.name != "weights":
                _check(spec, spec.name, getattr(self, spec.name))
            elif not isinstance(self.weights, Mapping) or not set(self.weights) <= set(SIGNALS):
                raise ValueError(f"weights must map signals to numbers; the signals are {', '.join(SIGNALS)}.")
            else:
                for signal, weight in self.weights.items():
                    _check(spec, f"The weight of {signal}", weight)

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> Self:
        """The defaults with these values in their place. Raises ValueError for an unknown name or a bad value."""
        if unknown := set(values) - {spec.name for spec in fields(cls)}:
            raise ValueError(f"Unknown tuning values: {', '.join(sorted(unknown))}.")
        return cls(**values)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def needs_rebuild(self, other: "Params") -> bool:
        """Whether a build made with these values cannot serve the other's."""
        return any(s.metadata["rebuild"] and getattr(self, s.name) != getattr(other, s.name) for s in fields(self))


def _check(spec: Field[Any], label: str, value: Any) -> None:
    if choices := spec.metadata.get("choices"):
        if value not in choices:
            raise ValueError(f"{label} must be one of {', '.join(map(str, choices))}, not {value!r}.")
    elif value is not None or spec.default is not None:
        low, high = spec.metadata["low"], spec.metadata["high"]
        kinds, noun = ((int,), "a whole number") if spec.type is int else ((int, float), "a number")
        if isinstance(value, bool) or not isinstance(value, kinds) or not low <= value <= high:
            raise ValueError(f"{label} must be {noun} from {low:g} to {high:g}, not {value!r}.")
