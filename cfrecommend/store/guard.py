"""Keeps our faults from the shop."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from django.db import connections, transaction

logger = logging.getLogger("cfrecommend")


@contextmanager
def guarded(place: str) -> Iterator[None]:
    """Log and swallow any fault. Savepoints keep it from spoiling a transaction of the shop's."""
    try:
        with ExitStack() as savepoints:
            for connection in connections.all(initialized_only=True):
                if connection.in_atomic_block:
                    savepoints.enter_context(transaction.atomic(connection.alias))
            yield
    except Exception:
        logger.exception("%s failed", place)
