"""What one process remembers of the live build and of staff's decisions. Nothing in it belongs to a shopper."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, partial
from math import inf
from time import monotonic
from typing import Any

from django.core.signals import setting_changed
from django.dispatch import receiver

from cfrecommend.engine.answering.ranker import Ranker
from cfrecommend.engine.answering.ranking import Ranking
from cfrecommend.engine.overview import Overview
from cfrecommend.engine.params import Params
from cfrecommend.models import Experiment, Live, Tuning
from cfrecommend.serving.directory import Directory
from cfrecommend.serving.merchandising import Rulebook
from cfrecommend.store import dialect, live

POLL_SECONDS = 2.0
MOST_RANKINGS = 4_000
ROWS = "SELECT item_id, packed FROM cfrecommend_itemsimilarity WHERE build_id = %s AND item_id IN ({})"


@dataclass(frozen=True)
class Source:
    """One tuning over one build."""

    build: int
    ranker: Ranker
    directory: Directory

    @cached_property
    def remembered(self) -> Callable[..., Ranking]:
        """`rank`, for the products that are asked about most."""
        return lru_cache(MOST_RANKINGS)(partial(rank, self.ranker))


def rank(ranker: Ranker, widget: str, *arguments: object) -> Ranking:
    ranking: Ranking = getattr(ranker, widget)(*arguments)
    return ranking


@dataclass
class Snapshot:
    live: Live
    experiment: Experiment | None
    rules: Rulebook
    # Keys that were unavailable when last asked for. Only a hint of how many spares to fetch: stock is always live.
    scarce: set[str] = field(default_factory=set)

    @cached_property
    def source(self) -> Source:
        return _source(self.live.build_id, self.live.tuning.params if self.live.tuning else Params(), self.live.version)

    @cached_property
    def challenger(self) -> Source:
        return self.source_for(self.experiment.tuning if self.experiment else None)

    def source_for(self, tuning: Tuning | None) -> Source:
        if tuning is None:
            return self.source
        return _source(tuning.build_id or self.live.build_id, tuning.params, self.live.version)


_held: Snapshot | None = None
_expires = -inf


class Outdated(Exception):
    """The snapshot's build was replaced and deleted between two polls."""


def current() -> Snapshot:
    """The snapshot, at most `POLL_SECONDS` behind the database."""
    global _held, _expires
    snapshot = _held
    if snapshot is None or monotonic() > _expires:
        expires = monotonic() + POLL_SECONDS
        if snapshot is None or snapshot.live.version != _version():
            snapshot = Snapshot(live.current(), Experiment.running(), Rulebook.load())
        _held, _expires = snapshot, expires
    return snapshot


@receiver([live.changed, setting_changed])
def drop(**_: Any) -> None:
    global _held
    _held = None


def _version() -> str:
    return "".join(version for (version,) in dialect.query("SELECT version FROM cfrecommend_live"))


def _source(build: int | None, params: Params, version: str) -> Source:
    rows = dialect.query("SELECT overview, started FROM cfrecommend_build WHERE id = %s", [build])
    packed, started = rows[0] if rows else (b"", None)
    if build and not packed and version != _version():
        raise Outdated
    overview = Overview.from_bytes(bytes(packed)) if build else Overview.empty()

    def product_rows(items: list[int]) -> dict[int, bytes]:
        listed = [item for item in items if item < len(overview) and overview.listed[item]]
        found = dialect.query(ROWS.format(",".join(map(str, listed))), [build]) if listed else ()
        if len(found) < len(listed) and version != _version():
            raise Outdated
        return {item: bytes(row) for item, row in found}

    return Source(build or 0, Ranker(overview, params, product_rows), _directory(len(overview), started))


@lru_cache(maxsize=2)
def _directory(size: int, build_started: object) -> Directory:
    """Parents change only with a build, so this outlives the versions that staff's edits raise."""
    return Directory.load(size)
