"""The few hundred products that might suit a shopper, and the links that lead to them from the shopper's history.

Nothing here takes longer in a larger catalogue: products are handled by their place in one pool of mentions.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from cfrecommend.engine.clock import decay
from cfrecommend.engine.events import Array
from cfrecommend.engine.history import History
from cfrecommend.engine.popularity import Popularity
from cfrecommend.engine.shelf import LINKS, Shelf

SOURCES = 48  # the shopper's products whose links are followed
OWN, LINKED, POPULAR = 100, 160, 60  # how many candidates come from each
CATEGORIES, PER_CATEGORY = 3, 15
LIST_AT = np.repeat(np.arange(len(LINKS)), list(LINKS.values()))


@dataclass(frozen=True)
class Candidates:
    items: Array  # the shopper's own products come first
    own: Array  # where those are in the history
    sources: Array  # where the products whose links were followed are in the history
    pull: Array  # (2, sources): each one's weight in the long run, and just now
    links: Array  # (LINKS, sources, candidates)
    shoppers: Array  # what similar shoppers say for each candidate
    profile: Array  # and shoppers with the same traits
    category: Array  # the share of the shopper's interest that is in its category

    @classmethod
    def of(cls, history: History, liked: Array, traits: Array, popularity: Popularity, shelf: Shelf) -> Self:
        pull = _pull(history, popularity.overview.half_lives)
        overall = pull.sum(axis=0)
        sources = _largest(overall, SOURCES)
        ids, scores = shelf.links(history.items[sources].tolist())
        by_trait, trait_shares = popularity.of_traits(traits)
        tastes, in_categories = _categories(history, overall, popularity)
        extra = np.concatenate([liked["item"], by_trait, in_categories])

        # Of the mentions of one product, the last stands for all. Cells of `last` that are not written are never read.
        pool = np.concatenate([ids.ravel(), extra, popularity.top, history.items, [0]])
        size = len(popularity.overview)
        pool[pool >= size] = 0
        last = np.empty(size, np.int32)
        last[pool] = np.arange(len(pool), dtype=np.int32)
        stands_for = last.take(pool).astype(np.intp)
        linked, extra_at, top_at = np.split(stands_for, np.cumsum([ids.size, len(extra), len(popularity.top)]))[:3]
        own_from = len(pool) - len(history.items) - 1

        votes = np.bincount(linked, (scores * overall[sources, None]).ravel(), len(pool))[:own_from]
        voted = np.flatnonzero(votes > 0)
        chosen = np.zeros(len(pool), bool)
        chosen[voted[_largest(votes[voted] * popularity.appeal.take(pool[voted]) ** 0.25, LINKED)]] = True
        chosen[top_at[top_at < own_from][:POPULAR]] = True
        chosen[extra_at] = True
        own = _largest(overall + history.in_orders[1], OWN)
        places = np.concatenate([own + own_from, np.flatnonzero(chosen[:own_from])])

        count = len(places)
        column = np.full(len(pool), count)  # Mentions of other products go to a spare column.
        column[places] = np.arange(count)
        links = np.zeros((len(LINKS), len(sources), count + 1), np.float32)
        row = (LIST_AT * len(sources) + np.arange(len(sources))[:, None]) * (count + 1)
        links.reshape(-1)[row.ravel() + column.take(linked)] = scores.ravel()
        extra_at = column[extra_at]
        items = pool[places]
        return cls(
            items=items.astype(np.int32),
            own=own,
            sources=sources,
            pull=pull[:, sources],
            links=links[:, :, :count],
            shoppers=np.bincount(extra_at[: len(liked)], liked["score"], count + 1)[:count],
            profile=np.bincount(extra_at[len(liked) :][: len(by_trait)], trait_shares, count + 1)[:count],
            category=_looked_up(*tastes, popularity.categories[0][items]),
        )


def _pull(history: History, half_lives: Array) -> Array:
    """Each of the two adds up to 1. "Just now" goes by the shopper's own last visit, however long ago that was."""
    since = history.age - history.age.min(initial=np.inf)
    pull = decay(since, half_lives[[3, 1], None]) * history.strength
    pull[1] /= 1 + history.steps
    pull /= np.maximum(pull.sum(axis=1, keepdims=True), 1e-30)
    return pull


def _categories(history: History, overall: Array, popularity: Popularity) -> tuple[tuple[Array, Array], Array]:
    """The shopper's categories with the share of each, and the best products of the leading few."""
    category, _, products, starts = popularity.categories
    if len(starts) <= 2:
        return (products[:0], overall[:0]), products[:0]
    theirs, at = np.unique(category[history.items], return_inverse=True)
    shares = np.bincount(at, overall / 2) * (theirs > 0)
    leading = [products[starts[c] : starts[c + 1]][:PER_CATEGORY] for c in theirs[_largest(shares, CATEGORIES)] if c]
    return (theirs, shares), np.concatenate([products[:0], *leading])


def _looked_up(keys: Array, values: Array, wanted: Array) -> Array:
    if not len(keys):
        return np.zeros(len(wanted), np.float32)
    at = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
    found: Array = values[at] * (keys[at] == wanted)
    return found


def _largest(values: Array, count: int) -> Array:
    """The positions of the largest values, rising. Ties go to the earlier."""
    if len(values) <= count:
        return np.arange(len(values))
    keys = np.arange(len(values)) - (values.astype(np.float32).view(np.int32).astype(np.int64) << 32)
    return np.sort(np.partition(keys, count)[:count] & 0xFFFFFFFF)
