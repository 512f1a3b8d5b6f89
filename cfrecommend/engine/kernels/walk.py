"""The compiled pass behind the blend's neighbours: from each place where a product stands, look at what stands near."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy import float32, int64, uint64
from scipy.sparse import csr_array

from cfrecommend.engine.events import Array
from cfrecommend.engine.kernels.compiling import compiled, in_threads
from cfrecommend.engine.kernels.instructions import prefetch
from cfrecommend.engine.kernels.selection import select, selection_space
from cfrecommend.engine.kernels.similarity import even_parts

AHEAD = 4


@dataclass(frozen=True)
class Sequences:
    """Runs of products, such as histories or orders, end to end. One person's runs are next to each other."""

    item: Array  # at each place
    run: Array  # at each place, rising
    person: Array  # of each run, from 1
    size: int  # of the catalogue

    @cached_property
    def starts(self) -> Array:
        return np.concatenate([[0], np.cumsum(np.bincount(self.run, minlength=len(self.person)))]).astype(np.int32)

    @cached_property
    def places(self) -> tuple[Array, Array]:
        """Where each product's places start, and those places, rising."""
        count = len(self.item)
        steps = np.arange(count + 1, dtype=np.int32)
        by_item = csr_array((np.ones(count, np.int8), self.item, steps), shape=(count, self.size)).tocsc()
        return by_item.indptr.astype(np.int32, copy=False), by_item.indices.astype(np.int32, copy=False)


@dataclass(frozen=True)
class Found:
    """Arrays of shape (products, k), best first and padded with zeros."""

    item: Array
    score: Array
    together: Array  # in how many runs
    people: Array  # in how many people's runs


@dataclass(frozen=True)
class Walk:
    """score[i, j] = scale[j] * the sum of source[p] * target[q] * nearness[q - p + reach],

    over the places p of i and q of j that are in one run and within reach = len(nearness) // 2 of each other.
    """

    sequences: Sequences
    source: Array
    target: Array
    nearness: Array
    scale: Array
    min_people: int = 1

    def best(self, items: Array, k: int) -> Found:
        runs = self.sequences
        starts, places = runs.places
        layout = starts, places, runs.item.view(np.uint32), runs.run, runs.starts, runs.person
        weights = tuple(np.asarray(w, float32) for w in (self.source, self.target, self.nearness, self.scale))
        items = np.asarray(items, int64)
        ids, together, people = np.zeros((3, len(items), k), np.int32)
        out = ids, np.zeros(ids.shape, float32), together, people

        def fill(part: slice) -> None:
            tallies, touched = np.zeros((runs.size, 4), np.int32), np.empty(runs.size + 1, np.uint32)
            scratch = tallies, tallies.view(float32), touched, *selection_space(runs.size, k)
            _walk(items[part], layout, weights, self.min_people, scratch, tuple(table[part] for table in out))

        in_threads(fill, even_parts(np.diff(starts)[items] + 1))
        return Found(*out)


@compiled
def _walk(items: Array, layout: Any, weights: Any, min_people: int, scratch: Any, out: Any) -> None:
    starts, places, item_at, run_at, run_starts, person_of = layout
    source, target, nearness, scale = weights
    tallies, sums, touched, scores, space = scratch  # A product's tally is its sum, runs, people and last person.
    ids, best, together, people = out
    reach = len(nearness) // 2

    for row in range(len(items)):
        item, found = items[row], uint64(0)
        end = int64(starts[item + 1])
        for entry in range(int64(starts[item]), end):
            if entry + AHEAD < end:
                soon = places[entry + AHEAD]
                prefetch(run_at, soon)
                prefetch(source, soon)
                prefetch(item_at, soon)
                prefetch(target, soon)
            place = int64(places[entry])
            run, weight = run_at[place], source[place]
            person = person_of[run]
            first, last = max(run_starts[run], place - reach), min(run_starts[run + 1], place + reach + 1)
            for at in range(uint64(first), uint64(last)):
                other = item_at[at]
                touched[found] = other
                found += uint64(tallies[other, 1] == 0)
                sums[other, 0] += weight * target[at] * nearness[at + uint64(reach) - uint64(place)]
                tallies[other, 1] += 1
                tallies[other, 2] += tallies[other, 3] != person
                tallies[other, 3] = person

        for at in range(found):
            other = touched[at]
            scores[at] = sums[other, 0] * scale[other] * float32((tallies[other, 2] >= min_people) & (other != item))
        for rank, at in enumerate(select(scores, touched, found, float32(1e-30), ids.shape[1], space)):
            other = ids[row, rank] = touched[at]
            best[row, rank], together[row, rank], people[row, rank] = scores[at], tallies[other, 1], tallies[other, 2]
        for at in range(found):
            other = touched[at]
            tallies[other, 0] = tallies[other, 1] = tallies[other, 2] = tallies[other, 3] = 0
