"""What one event is worth to the blend."""

import numpy as np

from cfrecommend.engine.events import Array, Events, Kind
from cfrecommend.engine.interest import kind_weights, strengths
from cfrecommend.engine.params import Params

USUAL_PURCHASE = 2.0  # strengths are relative to the default weight of a purchase
MOST_REPEATS = 16
PURCHASE, REVIEW = Kind.PURCHASE.value, Kind.REVIEW.value


def worth(events: Events, params: Params) -> Array:
    """Each event's behaviour weight, whatever the quantity. An event worth 0 is treated as if it never happened."""
    weights: Array = kind_weights(params).take(events.kind)
    # Only a review, or a purchase of nothing, counts other than once.
    odd = (events.kind == REVIEW) | ((events.kind == PURCHASE) & ~(events.amount > 0))
    if odd.any():
        weights[odd] *= strengths(events[odd])
    return weights


def strength(best: Array, count: Array, params: Params) -> Array:
    """A shopper's tie to a product, from their weightiest event and their number of events: 1 for one purchase."""
    repeats = np.sqrt(np.minimum(count, MOST_REPEATS), dtype=np.float32)
    tie: Array = np.sqrt(np.minimum(best * repeats, np.float32(params.cap)) / np.float32(USUAL_PURCHASE))
    return tie


def scramble(ids: Array) -> Array:
    """A fixed number from 0 to 1 for each id, as good as random."""
    mixed = ids.astype(np.uint64)
    mixed *= np.uint64(0x9E3779B97F4A7C15)
    mixed ^= mixed >> np.uint64(32)
    mixed *= np.uint64(0xD6E8FEB86659FD93)
    mixed >>= np.uint64(40)
    chance: Array = mixed.astype(np.float32) / np.float32(2**24)
    return chance
