"""What a whole shop's touches say about each product: how it sells, now and in the long run, and how it is bought."""

import numpy as np

from cfrecommend.engine.clock import decay
from cfrecommend.engine.events import Array
from cfrecommend.engine.modelling.touches import NEVER, Touches, bounded
from cfrecommend.engine.overview import FACTS

MOST_STRENGTH = 1.25  # so that repeats do not make one person into several
PRIOR = 5  # a product's rates start as if this many people had behaved like the shop's average


def facts(touches: Touches, half_lives: Array, size: int) -> Array:
    """A (products, FACTS) array. Each person counts once for a product, however much they buy or click."""
    brief, short, middling, long = half_lives
    sold = touches[touches.purchases > 0]
    light = sold.breadth**-0.5  # Most shoppers are light buyers, whom the heavy ones would drown.
    known = touches.shopper[sold.person] > 0
    again = sold.purchases > 1
    spans = np.log1p((sold.first_bought_age - sold.bought_age)[again] / (sold.purchases[again] - 1))

    def total(of: Touches, weights: Array | None = None) -> Array:
        return np.bincount(of.item, weights, size)

    def wanted(half_life: float) -> Array:
        weights = np.minimum(touches.strength, MOST_STRENGTH) * decay(touches.age, half_life)
        return total(touches, bounded(touches.item, weights, touches.by_customer))

    oldest = np.zeros(size, np.float32)
    np.maximum.at(oldest, sold.item, sold.first_bought_age)
    newest = np.full(size, NEVER)
    np.minimum.at(newest, sold.item, sold.bought_age)
    buyers = total(sold, known)
    columns = {
        "sold_brief": total(sold, decay(sold.bought_age, brief)),
        "sold_short": total(sold, decay(sold.bought_age, short)),
        "sold_middling": total(sold, decay(sold.bought_age, middling)),
        "sold_long": total(sold, decay(sold.bought_age, long)),
        "tried_short": total(sold, known * light * decay(sold.first_bought_age, short)),
        "tried_middling": total(sold, known * light * decay(sold.first_bought_age, middling)),
        "wanted_short": wanted(short),
        "wanted_long": wanted(long),
        "people": total(touches, touches.trust),
        "repeat_rate": _rate(total(sold, again), buyers),
        "conversion": _rate(total(sold), total(touches, touches.by_customer)),
        "interval": np.expm1(_rate(np.bincount(sold.item[again], spans, size), total(sold, again))),
        "first_sold": oldest,
        "last_sold": newest,
    }
    return np.stack([columns[name] for name in FACTS], axis=1, dtype=np.float32)


def _rate(hits: Array, tries: Array) -> Array:
    rate: Array = (hits + PRIOR * hits.sum() / max(tries.sum(), 1)) / (tries + PRIOR)
    return rate
