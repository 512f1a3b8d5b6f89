"""From evidence to a ranking, with the reason for each entry."""

import numpy as np

from cfrecommend.engine.answering.candidates import Candidates
from cfrecommend.engine.answering.evidence import Evidence
from cfrecommend.engine.answering.ranking import Ranking, best_first
from cfrecommend.engine.events import Array
from cfrecommend.engine.signals import SIGNALS
from cfrecommend.engine.weights import MEMBERS, Weights

NAMES = np.array(list(SIGNALS), object)
# For each signal, the links behind it: by list, and by whether their source was bought or not.
BEHIND = np.zeros((len(SIGNALS), 4, 2), np.float32)
BEHIND[NAMES == "because_bought", :3, 0] = BEHIND[NAMES == "because_viewed", :3, 1] = BEHIND[NAMES == "similar", 3] = 1


def rank(evidence: Evidence, weights: Weights, repeats: bool) -> Ranking:
    """The candidates, each with its strongest signal and the shopper's product that adds most to that."""
    items = evidence.candidates.items
    scores = weights.score(evidence.terms, evidence.features) * (~evidence.bought | repeats)
    parts = (MEMBERS * weights.terms) @ evidence.terms
    main = parts.argmax(axis=0)
    order = best_first(items, scores)
    none, sources = np.zeros(len(order), np.int32), _sources(evidence.candidates, main)
    shown = dict(zip(SIGNALS, parts.take(order, axis=1), strict=True))
    return Ranking(items[order], scores[order], NAMES[main[order]], sources[order], none, none, shown)


def _sources(candidates: Candidates, main: Array) -> Array:
    count = len(main)
    links = candidates.strongest.reshape(8, count).T * BEHIND.reshape(-1, 8).take(main, axis=0)
    at = np.arange(count), links.argmax(axis=1)
    sources: Array = candidates.source.reshape(8, count).T[at] * (links[at] > 0)
    return sources
