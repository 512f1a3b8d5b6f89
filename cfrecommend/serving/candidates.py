"""Every product that could answer a question, best first, before stock is checked."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np
from django.db.models import Q

from cfrecommend import catalog, profiles
from cfrecommend.conf import conf
from cfrecommend.engine.answering.diversity import POOL, diversify
from cfrecommend.engine.answering.ranking import Ranking
from cfrecommend.identity import known_key
from cfrecommend.serving import history
from cfrecommend.serving.directory import Directory
from cfrecommend.serving.merchandising import Rulebook, Steering
from cfrecommend.serving.question import Question
from cfrecommend.serving.reasons import FILLER, MORE, SAME_CATEGORY, Candidate
from cfrecommend.serving.snapshot import Source, rank

CHUNK = 16  # entries turned into Python objects at a time; most lists never need a second chunk
NEWCOMER = 20  # with fewer events than this, a shopper's profile is worth a query


@dataclass(slots=True)
class Candidates:
    question: Question
    source: Source
    directory: Directory
    ranking: Ranking
    steering: Steering
    about: list[str]  # the products asked about, with variants rolled up
    bought: set[str]  # left out of this list because the shopper has them
    hidden: set[str]  # all that may not appear, whatever the stock

    def ranked(self) -> Iterator[Candidate]:
        """The ranking, then any padding, then what is buried; each product once."""
        seen, buried = set(self.hidden), []
        for candidate in chain(self._varied(self._walk(self.ranking)), self._padding()):
            if candidate.key not in seen:
                seen.add(candidate.key)
                if candidate.key in self.steering.buried:
                    buried.append(candidate)
                else:
                    yield candidate
        yield from buried

    def _varied(self, candidates: Iterator[Candidate]) -> Iterator[Candidate]:
        widget, params, overview = self.question.widget, self.source.ranker.params, self.source.ranker.overview
        strength = (params.personal_diversity if widget.padded else 0) if widget.personal else params.product_diversity
        if not strength:
            return candidates
        head = list(islice((each for each in candidates if each.key not in self.hidden), POOL))
        items = np.array([self.directory.ids[each.key] for each in head], np.int32)
        scores = np.array([each.score for each in head])
        order = diversify(items, scores, overview.category, overview.fingerprint, strength, POOL)
        return chain((head[at] for at in order.tolist()), candidates)

    def _padding(self) -> Iterator[Candidate]:
        if not self.question.widget.padded:
            return
        if self.question.widget.name == "similar_to" and self.about and self.about[0] not in self.directory.ids:
            yield from self._from_catalogue(SAME_CATEGORY, catalog.in_category_of(self.about[0]))
        best = self.source.ranker.best_sellers()
        yield from (Candidate(each.key, 0.0, FILLER) for each in self._walk(best))
        if len(best):  # a shop that has sold nothing shows nothing
            yield from self._from_catalogue(MORE)

    def _from_catalogue(self, code: str, *filters: Q) -> Iterator[Candidate]:
        products = catalog.available(self.question.request).filter(*self.question.filters, *filters)
        return (Candidate(key, 0.0, code) for key in catalog.mains(products))

    def _walk(self, ranking: Ranking) -> Iterator[Candidate]:
        """A ranking's entries, in the order that any boosts give them."""
        keys, scores, order = self.directory.keys, ranking.scores, None
        if self.steering.boosts:
            scores = scores * self.steering.factors(ranking.items, self.source.directory)
            order = np.argsort(-scores, kind="stable")
        for start in range(0, len(ranking), CHUNK):
            part = slice(start, start + CHUNK) if order is None else order[start : start + CHUNK]
            columns = [column[part].tolist() for column in (ranking.items, scores, ranking.signals, ranking.sources)]
            for item, score, signal, source in zip(*columns, strict=True):
                if key := keys.get(item):
                    yield Candidate(key, score, signal, keys.get(source))


def gather(question: Question, source: Source, rules: Rulebook, *, best_sellers: bool = False) -> Candidates:
    """Rank for a question; with `best_sellers`, as the arm of an experiment that shows nothing else."""
    widget, ranker, directory = question.widget, source.ranker, source.directory
    about, bought = directory.rolled_up(question.products), set()
    if widget.personal:
        shopper = known_key(question.who)
        past = history.read(shopper, source.build, directory)
        directory = past.directory
        if widget.padded:
            repeats = source.ranker.params.repeats if question.repeats is None else question.repeats
            new = shopper and conf().SHOPPER_FIELDS and len(past.events) < NEWCOMER
            traits = np.array([trait for _, trait in profiles.traits(shopper)] if new else [], np.int64)
            ranking = ranker.recommended_for(past.events, past.row, traits, repeats)
            bought = set() if repeats else past.bought
        else:
            ranking = rank(ranker, widget.name, past.events)
    else:
        items = tuple(directory.ids.get(key, 0) for key in about)
        arguments = {None: (), "product": items or (0,), "products": (items,)}[widget.subject]
        if len(items) > 1:  # a cart is someone's, so it is not remembered
            ranking = rank(ranker, widget.name, *arguments)
        else:
            ranking = source.remembered(widget.name, *arguments)
    if best_sellers:
        ranking = ranker.best_sellers()
    steering = rules.steering(widget, about)
    hidden = {*about, *bought, *directory.rolled_up(question.exclude), *steering.blocked}
    return Candidates(question, source, directory, ranking, steering, about, bought, hidden)
