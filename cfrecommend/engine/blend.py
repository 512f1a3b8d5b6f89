"""From evidence to a ranking. Learning, evaluation and serving all score through here."""

import numpy as np

from cfrecommend.engine.events import Array
from cfrecommend.engine.evidence import Evidence
from cfrecommend.engine.ranking import Ranking, best_first
from cfrecommend.engine.signals import SIGNALS
from cfrecommend.engine.weights import MEMBERS, Weights

NAMES = np.array(list(SIGNALS), object)
BECAUSE_BOUGHT, BECAUSE_VIEWED, SIMILAR = (
    list(SIGNALS).index(s) for s in ("because_bought", "because_viewed", "similar")
)


def score(terms: Array, features: Array, weights: Weights) -> Array:
    scores: Array = (weights.terms @ terms) * weights.correction(features)
    return scores


def rank(evidence: Evidence, weights: Weights, repeats: bool) -> Ranking:
    """The candidates, each with its strongest signal and the shopper's product that adds most to that."""
    scores = score(evidence.terms, evidence.features, weights) * (~evidence.bought | repeats)
    parts = (MEMBERS * weights.terms) @ evidence.terms
    main = parts.argmax(axis=0)
    order = best_first(evidence.items, scores)
    none = np.zeros(len(order), np.int32)
    shown = dict(zip(SIGNALS, parts[:, order], strict=True))
    return Ranking(
        evidence.items[order], scores[order], NAMES[main[order]], _sources(evidence, main)[order], none, none, shown
    )


def _sources(evidence: Evidence, main: Array) -> Array:
    candidates, history = evidence.candidates, evidence.history
    if not len(candidates.sources):
        return np.zeros(len(main), np.int32)
    by_text = main == SIMILAR
    fits = (history.purchases[candidates.sources] > 0)[:, None] == (main == BECAUSE_BOUGHT)
    links = np.where(by_text, candidates.links[3], candidates.links[:3].sum(axis=0) * fits)
    strongest = history.items[candidates.sources][(links * candidates.pull.sum(axis=0)[:, None]).argmax(axis=0)]
    sources: Array = strongest * (by_text | (main == BECAUSE_BOUGHT) | (main == BECAUSE_VIEWED))
    return sources
