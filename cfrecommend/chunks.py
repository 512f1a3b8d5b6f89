"""Cuts any number of values into pieces that one statement, or one transaction, can take."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

Value = TypeVar("Value")

KEYS_PER_QUERY = 900  # Django does not split `__in` at SQLite's limit on variables


def chunked(values: Iterable[Value], size: int = KEYS_PER_QUERY) -> Iterator[list[Value]]:
    remaining = iter(values)  # as itertools.batched does from Python 3.12
    while chunk := list(islice(remaining, size)):
        yield chunk


def id_lists(ids: Iterable[int]) -> Iterator[str]:
    """Our own ids, rising, spelt for `IN (...)`."""
    return (",".join(f"{number:d}" for number in chunk) for chunk in chunked(sorted(ids)))
