"""A bounded cache of product rows."""

from collections.abc import Callable, Mapping, Sequence
from threading import Lock

import numpy as np

from cfrecommend.engine import rows
from cfrecommend.engine.events import Array

MOST_ROWS = 20_000
NOTHING = rows.split(rows.pack({}))

Fetch = Callable[[list[int]], Mapping[int, bytes]]


class Shelf:
    def __init__(self, fetch: Fetch) -> None:
        self._fetch = fetch
        self._kept: dict[int, dict[str, bytes]] = {}
        self._lock = Lock()

    def lists(self, items: Sequence[int], name: str) -> list[Array]:
        """One list of each of these products, empty for a product without a row."""
        return [np.frombuffer(row[name], rows.LISTS[name]) for row in self.rows(items)]

    def rows(self, items: Sequence[int]) -> list[dict[str, bytes]]:
        """Each product's lists, still as bytes."""
        kept = self._kept
        if not (missing := [item for item in items if item not in kept]):
            return [kept[item] for item in items]
        fetched = self._fetch(missing)
        new = {item: rows.split(fetched[item]) if item in fetched else NOTHING for item in missing}
        with self._lock:
            # The half that came first makes room. The dictionary is replaced, since other threads may be reading it.
            if len(self._kept) + len(new) > MOST_ROWS:
                self._kept = dict(list(self._kept.items())[len(self._kept) // 2 :])
            self._kept.update(new)
        return [new.get(item) or kept[item] for item in items]
