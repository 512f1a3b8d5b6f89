"""A bounded cache of product rows."""

from collections.abc import Callable, Mapping, Sequence
from threading import Lock

import numpy as np

from cfrecommend.engine import rows
from cfrecommend.engine.events import Array

MOST_ROWS = 20_000
# The lists that the blend follows from each of a shopper's products, and the most entries that each has.
LINKS = {"related": 50, "next": 50, "ease": 50, "similar": 20}
WIDTH = sum(LINKS.values())

Fetch = Callable[[list[int]], Mapping[int, bytes]]
Kept = tuple[bytes, bytes, dict[str, bytes]]  # the ids and scores of the links, padded to their widths; other lists


class Shelf:
    def __init__(self, fetch: Fetch) -> None:
        self._fetch = fetch
        self._kept: dict[int, Kept] = {}
        self._lock = Lock()
        self._nothing = _prepare(rows.pack({}))

    def lists(self, items: Sequence[int], name: str) -> list[Array]:
        """One list of each of these products, empty for a product without a row."""
        if name not in LINKS:
            return [np.frombuffer(kept[2].get(name, b""), rows.LISTS[name]) for kept in self._get(items)]
        start = sum(list(LINKS.values())[: list(LINKS).index(name)])
        ids, scores = (table[:, start : start + LINKS[name]] for table in self.links(items))
        return [np.rec.fromarrays([i[i > 0], s[i > 0]], rows.LINK) for i, s in zip(ids, scores, strict=True)]

    def links(self, items: Sequence[int]) -> tuple[Array, Array]:
        """The ids and scores of all LINKS side by side, each of shape (items, WIDTH) and padded with zeros."""
        found = self._get(items)
        ids = np.frombuffer(b"".join([kept[0] for kept in found]), np.int32)
        scores = np.frombuffer(b"".join([kept[1] for kept in found]), np.float32)
        return ids.reshape(-1, WIDTH), scores.reshape(-1, WIDTH)

    def _get(self, items: Sequence[int]) -> list[Kept]:
        found = {item: self._kept.get(item) for item in items}
        if missing := [item for item, kept in found.items() if kept is None]:
            fetched = self._fetch(missing)
            new = {item: _prepare(fetched[item]) if item in fetched else self._nothing for item in missing}
            with self._lock:
                if len(self._kept) + len(new) > MOST_ROWS:  # The half that came first makes room.
                    self._kept = dict(list(self._kept.items())[len(self._kept) // 2 :])
                self._kept.update(new)
            found.update(new)
        return [found[item] or self._nothing for item in items]


def _prepare(data: bytes) -> Kept:
    lists = rows.split(data)
    size = rows.BRIEF.itemsize
    padded = [lists.pop(name)[: width * size].ljust(width * size, b"\0") for name, width in LINKS.items()]
    links = np.frombuffer(b"".join(padded), rows.BRIEF)
    rest = {name: entries for name, entries in lists.items() if entries}
    return links["item"].tobytes(), links["score"].astype(np.float32).tobytes(), rest
