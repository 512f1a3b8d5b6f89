"""The few hundred products that might suit a shopper, and the links that lead to them from the shopper's history.

Nothing here takes longer in a larger catalogue: products are handled by their place in one pool of mentions.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from cfrecommend.engine.answering.history import LONG, MIDDLING, SHORT, History
from cfrecommend.engine.answering.popularity import Popularity
from cfrecommend.engine.answering.ranking import largest
from cfrecommend.engine.answering.shelf import Shelf
from cfrecommend.engine.clock import decay
from cfrecommend.engine.events import Array
from cfrecommend.engine.rows import LINK

# The lists that the blend follows, and from how many of a shopper's products, strongest first.
FOLLOWED = {"related": 48, "next": 32, "ease": 100, "similar": 12}
OWN, LINKED, POPULAR = 100, 180, 60  # how many candidates come from each
PULLS = np.array([[LONG], [SHORT], [MIDDLING]])
CATEGORIES, PER_CATEGORY = 3, 15


@dataclass(frozen=True)
class Candidates:
    items: Array  # the shopper's own products come first
    own: Array  # where those are in the history
    # For each list that is followed, from what the shopper has bought and from what they have not:
    linked: Array  # (pulls, lists, 2, candidates): the sum of the links, each weighted by its source's pull
    strongest: Array  # (lists, 2, candidates): the strongest of them
    source: Array  # (lists, 2, candidates): the product that it is from
    taste: Array  # (pulls, candidates): the mean cosine of its taste vector with those of the history
    shoppers: Array  # what similar shoppers say for each candidate
    profile: Array  # and shoppers with the same traits
    category: Array  # the share of the shopper's interest that is in its category

    @classmethod
    def of(cls, history: History, liked: Array, traits: Array, popularity: Popularity, shelf: Shelf) -> Self:
        pulls = _pulls(history, popularity.overview.half_lives)
        overall = pulls.sum(axis=0)
        links, lengths, sources, lists = _follow(history, overall, shelf)
        by_trait, trait_shares = popularity.of_traits(traits)
        by_category, in_categories = _categories(history, overall, popularity)
        named = np.concatenate([liked["item"], by_trait, in_categories])

        pool = np.concatenate([links["item"], named, popularity.top, history.items, [0]])
        stands_for = _last_mentions(pool, len(popularity.overview))
        linked_at, named_at = stands_for[: len(links)], stands_for[len(links) : len(links) + len(named)]
        own_from = len(pool) - len(history.items) - 1
        top_at = stands_for[len(links) + len(named) : own_from]
        weighted = links["score"] * overall[sources].repeat(lengths)
        votes = np.bincount(linked_at, weighted, len(pool))[:own_from]
        voted = (votes > 0).nonzero()[0]
        chosen = np.zeros(len(pool), bool)
        chosen[voted[largest(votes[voted] * popularity.promise.take(pool[voted]), LINKED)]] = True
        chosen[top_at[top_at < own_from][:POPULAR]] = True
        chosen[named_at] = True
        own = largest(overall + history.in_orders[1], OWN)
        places = np.concatenate([own + own_from, chosen[:own_from].nonzero()[0]])
        items, count = pool[places].astype(np.int32), len(places)

        column = np.full(len(pool), count)  # Mentions of other products go to a spare column.
        column[places] = np.arange(count)
        linked_at, named_at = column.take(linked_at), column.take(named_at)
        used = (linked_at < count).nonzero()[0]
        piece = np.arange(len(lengths)).repeat(lengths).take(used)
        cell = ((2 * lists + (history.purchases[sources] == 0)) * count).take(piece) + linked_at.take(used)
        shape = len(FOLLOWED), 2, count
        cells, scores = 2 * len(FOLLOWED) * count, links["score"][used]
        sums = [np.bincount(cell, pull * scores, cells) for pull in pulls.take(sources.take(piece), axis=1)]
        best = np.zeros(cells, np.int64)  # A weight's bits above its source, so that one maximum finds both.
        bits = weighted.take(used).view(np.int32).astype(np.int64) << 32
        np.maximum.at(best, cell, bits + history.items[sources].take(piece))
        return cls(
            items=items,
            own=own,
            linked=np.array(sums, np.float32).reshape(len(pulls), *shape),
            strongest=(best >> 32).astype(np.int32).view(np.float32).reshape(shape),
            source=best.astype(np.int32).reshape(shape),
            taste=pulls @ popularity.tastes_of(history.items) @ popularity.tastes_of(items).T,
            shoppers=np.bincount(named_at[: len(liked)], liked["score"], count + 1)[:count],
            profile=np.bincount(named_at[len(liked) :][: len(by_trait)], trait_shares, count + 1)[:count],
            category=by_category.take(popularity.categories[0].take(items)),
        )


def _pulls(history: History, half_lives: Array) -> Array:
    """How much each of the shopper's products counts: in the long run, just now, and lately. Each adds up to 1.

    They go by the shopper's own last visit, however long ago that was.
    """
    pulls = decay(history.age - history.age.min(initial=np.inf), half_lives.take(PULLS))
    pulls[0] += 0.5
    pulls[1] += 0.1
    pulls[1] /= 1 + history.steps
    pulls *= history.strength
    pulls /= np.maximum(pulls.sum(axis=1, keepdims=True), 1e-30)
    return pulls


def _follow(history: History, overall: Array, shelf: Shelf) -> tuple[Array, Array, Array, Array]:
    """Many lists end to end; and for each, its length, its source's place in the history, and which list it is."""
    leading = (-overall).argsort(kind="stable")[: max(FOLLOWED.values())]
    found = shelf.rows(history.items[leading].tolist())
    pieces = [row[name] for name, depth in FOLLOWED.items() for row in found[:depth]]
    sources = [leading[:depth] for depth in FOLLOWED.values()]
    lengths = np.fromiter(map(len, pieces), np.intp, len(pieces)) // LINK.itemsize
    lists = np.arange(len(FOLLOWED)).repeat([len(each) for each in sources])
    return np.frombuffer(b"".join(pieces), LINK), lengths, np.concatenate(sources), lists


def _last_mentions(pool: Array, size: int) -> Array:
    """For each mention of a product, the place of the last. Products that are newer than the overview become 0."""
    pool[pool >= size] = 0
    last = np.empty(size, np.intp)  # Cells that are not written are never read.
    last[pool] = np.arange(len(pool))
    return last.take(pool)


def _categories(history: History, overall: Array, popularity: Popularity) -> tuple[Array, Array]:
    """The share of the shopper's interest in each category, and the best products of the leading few."""
    category, _, products, starts = popularity.categories
    shares = np.bincount(category.take(history.items), overall / 3, len(starts))
    shares[0] = 0
    theirs = (shares > 0).nonzero()[0]
    leading = theirs[largest(shares[theirs], CATEGORIES)].tolist()
    return shares, np.concatenate(
        [products[:0], *(products[starts[c] : starts[c + 1]][:PER_CATEGORY] for c in leading)]
    )
