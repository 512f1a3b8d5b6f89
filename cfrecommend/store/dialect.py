"""Plain SQL on our own database, and all that is particular to each vendor."""

from collections.abc import Sequence
from typing import Any

from django.db import connections, router
from django.db.backends.base.base import BaseDatabaseWrapper

from cfrecommend.models import Event


def alias() -> str:
    """The database of our tables. Reads use it too: a replica could show a pointer without its rows."""
    return router.db_for_write(Event)


def connection() -> BaseDatabaseWrapper:
    return connections[alias()]


def query(sql: str, params: Sequence[Any] = ()) -> Sequence[tuple[Any, ...]]:
    """Rows of a statement on a hot path, where the ORM would cost several times the query."""
    with connection().cursor() as cursor:
        cursor.execute(sql, params)
        rows: Sequence[tuple[Any, ...]] = cursor.fetchall()
        return rows


def shareable() -> bool:
    """Whether another connection would see what this one sees, and could write beside it."""
    db: Any = connection()
    return bool(db.get_autocommit()) and not (db.vendor == "sqlite" and db.is_in_memory_db())
