"""What one process remembers of the live build and of staff's decisions. Nothing in it belongs to a shopper."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, partial
from math import inf
from time import monotonic
from typing import Any

from django.core.signals import setting_changed
from django.dispatch import receiver

from cfrecommend.engine.overview import Overview
from cfrecommend.engine.params import Params
from cfrecommend.engine.ranker import Ranker
from cfrecommend.models import Experiment, Live, Tuning
from cfrecommend.serving.directory import Directory
from cfrecommend.serving.merchandising import Rulebook
from cfrecommend.store import dialect, live

POLL_SECONDS = 2.0


@dataclass(frozen=True)
class Source:
    """One tuning over one build."""

    build: int
    params: Params
    ranker: Ranker
    directory: Directory


@dataclass
class Snapshot:
    live: Live
    experiment: Experiment | None
    rules: Rulebook
    # Keys that were unavailable when last asked for. Only a hint of how many spares to fetch: stock is always live.
    scarce: set[str] = field(default_factory=set)

    @cached_property
    def source(self) -> Source:
        return _source(self.live.build_id, self.live.tuning.params if self.live.tuning else Params())

    @cached_property
    def challenger(self) -> Source:
        return self.source_for(self.experiment.tuning if self.experiment else None)

    def source_for(self, tuning: Tuning | None) -> Source:
        return _source(tuning.build_id or self.live.build_id, tuning.params) if tuning else self.source


_held: Snapshot | None = None
_expires = -inf


def current() -> Snapshot:
    """The snapshot, at most `POLL_SECONDS` behind the database."""
    global _held, _expires
    snapshot = _held
    if snapshot is None or monotonic() > _expires:
        expires = monotonic() + POLL_SECONDS
        version = next(iter(dialect.query("SELECT version FROM cfrecommend_live")), ("",))[0]
        if snapshot is None or snapshot.live.version != version:
            snapshot = Snapshot(live.current(), Experiment.running(), Rulebook.load())
        _held, _expires = snapshot, expires
    return snapshot


@receiver([live.changed, setting_changed])
def _drop(**_: Any) -> None:
    global _held
    _held = None


def _source(build: int | None, params: Params) -> Source:
    rows = dialect.query("SELECT overview, started FROM cfrecommend_build WHERE id = %s", [build])
    overview = Overview.from_bytes(bytes(rows[0][0])) if rows else Overview.empty()
    ranker = Ranker(overview, params, partial(_product_rows, build))
    return Source(build or 0, params, ranker, _directory(len(overview), rows[0][1] if rows else None))


@lru_cache(maxsize=2)
def _directory(size: int, build_started: object) -> Directory:
    """Parents change only with a build, so this outlives the versions that staff's edits raise."""
    return Directory.load(size)


def _product_rows(build: int | None, items: Iterable[int]) -> dict[int, bytes]:
    numbers = ",".join(str(int(item)) for item in items)
    sql = f"SELECT item_id, packed FROM cfrecommend_itemsimilarity WHERE build_id = %s AND item_id IN ({numbers})"
    return {item: bytes(packed) for item, packed in dialect.query(sql, [build])} if build and numbers else {}
