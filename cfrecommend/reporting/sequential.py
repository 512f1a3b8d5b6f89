"""Intervals that hold however often one looks at them.

An ordinary 95% interval, checked daily until it excludes zero, names a false winner far more often than one time in
twenty. These are normal-mixture confidence sequences (Robbins 1970; Waudby-Smith et al. 2021), whose half-width is

    standard error × √((1 + 1/v) × ln((1 + v) / α²))

where v, the number of shoppers over `SCALE`, says how much evidence there is.
"""

from dataclasses import dataclass
from math import inf, log, sqrt

SCALE = 1_000  # makes the intervals tightest near ten thousand shoppers, and only slowly wider either way


@dataclass(frozen=True)
class Sample:
    """One value for each of `count` shoppers."""

    count: int
    sum: float
    squares: float

    @property
    def mean(self) -> float:
        return self.sum / self.count if self.count else 0.0

    @property
    def variance(self) -> float:
        return max(self.squares - self.sum * self.mean, 0) / (self.count - 1) if self.count > 1 else inf


@dataclass(frozen=True)
class Interval:
    estimate: float
    low: float
    high: float


def mean(sample: Sample, alpha: float) -> Interval:
    """The mean of a value that cannot be negative."""
    reach = _reach(sample.variance / max(sample.count, 1), sample.count, alpha)
    return Interval(sample.mean, max(sample.mean - reach, 0), sample.mean + reach)


def difference(base: Sample, other: Sample, alpha: float) -> Interval:
    """By how much the other's mean exceeds the base's."""
    # Pooled, so that a side on which nobody has yet spent much does not look certain.
    pooled = Sample(base.count + other.count, base.sum + other.sum, base.squares + other.squares)
    variance = pooled.variance * (1 / base.count + 1 / other.count) if base.count and other.count else inf
    gap, reach = other.mean - base.mean, _reach(variance, pooled.count, alpha)
    return Interval(gap, gap - reach, gap + reach)


def _reach(variance: float, count: int, alpha: float) -> float:
    evidence = max(count, 1) / SCALE
    return sqrt(variance * (1 + 1 / evidence) * log((1 + evidence) / alpha**2))
