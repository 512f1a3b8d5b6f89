"""Keeps a list from being six colours of one mug, by maximal marginal relevance (Carbonell and Goldstein 1998)."""

import numpy as np

from cfrecommend.engine.events import Array

POOL = 40  # Only the head of a list is reordered, so its pages agree however many are asked for.
CATEGORY_WEIGHT = 0.4  # The rest of two products' likeness is the share of words in their names that both have.


def diversify(items: Array, scores: Array, category: Array, fingerprint: Array, strength: float, count: int) -> Array:
    """A new order for a list that is best first: positions in it, of which the first count are chosen for variety.

    Each next product has the highest (1 - strength) * score / best score - strength * likeness to any chosen before.
    category and fingerprint are indexed by product; a product beyond them is like no other.
    """
    order, pool = np.arange(len(items)), items[:POOL]
    if not strength or len(pool) < 3 or not len(category):
        return order
    known = pool < len(category)
    shelf, name = category.take(pool, mode="clip") * known, fingerprint.take(pool, mode="clip") * known
    words = np.bitwise_count(name)
    likeness = np.bitwise_count(name[:, None] & name) / np.maximum(np.maximum.outer(words, words), 1)
    likeness = (1 - CATEGORY_WEIGHT) * likeness + CATEGORY_WEIGHT * ((shelf[:, None] == shelf) & (shelf > 0))
    # after[i, j] is the most that j can be worth once i is chosen.
    after = (1 - strength) * scores[:POOL] / (scores[0] or 1) - strength * likeness
    np.fill_diagonal(after, -np.inf)
    worth, chosen = after[0].copy(), [0]
    for _ in range(min(count, len(pool)) - 1):
        chosen.append(int(worth.argmax()))
        np.minimum(worth, after[chosen[-1]], out=worth)
    order[: len(chosen)], order[len(chosen) : len(pool)] = chosen, np.flatnonzero(worth > -np.inf)
    return order
