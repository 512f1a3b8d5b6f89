"""Reads events in bulk. The database joins each range of rows into one value, so no row becomes a Python object."""

from collections.abc import Iterator

import numpy as np

from cfrecommend.engine.events import COLUMNS, Array, Events
from cfrecommend.models import Event
from cfrecommend.store.dialect import connection, query

IDS_PER_QUERY = 100_000  # MySQL's answer must fit in max_allowed_packet
MICRO = 1_000_000  # Amounts travel in millionths, since whole numbers are far quicker to print and parse.

_KIND = f"CASE WHEN {Event.COUNTS} THEN kind ELSE 0 END"
_RECORD = np.dtype(list(zip(COLUMNS, [">i4", ">i4", ">i2", ">i8", ">i4", ">f4"], strict=True)))
_BINARY = f"""
    int4send(COALESCE(shopper_id, 0)::int) || int4send(item_id::int) || int2send(({_KIND})::smallint) || int8send(time)
    || int4send(COALESCE(order_id, 0)::int) || float4send(ROUND(({Event.AMOUNT}) * {MICRO})::real)"""


def last_id() -> int:
    return int(query("SELECT COALESCE(MAX(id), 0) FROM cfrecommend_event")[0][0])


def ranges(after: int, last: int) -> Iterator[str]:
    """Conditions that cover the events from past one id up to another, skipping the gaps."""
    while (first := query("SELECT MIN(id) FROM cfrecommend_event WHERE id > %s", [after])[0][0]) and first <= last:
        after = min(first + IDS_PER_QUERY - 1, last)
        yield f"id BETWEEN {first:d} AND {after:d}"


def events(where: str) -> Events:
    """The events that meet a condition, as stored. One that takes back another, or is taken back, has kind 0."""
    *columns, amount = _binary(where) if connection().vendor == "postgresql" else _text(where)
    columns.append(amount.astype(np.float32) / np.float32(MICRO))
    return Events(*(column.astype(dtype) for column, dtype in zip(columns, COLUMNS.values(), strict=True)))


def _binary(where: str) -> list[Array]:
    [(data,)] = query(f"SELECT string_agg({_BINARY}, '') FROM cfrecommend_event WHERE {where}")
    records = np.frombuffer(data or b"", _RECORD)
    return [records[name] for name in COLUMNS]


def _text(where: str) -> list[Array]:
    mysql = connection().vendor == "mysql"
    amount = f"({Event.AMOUNT}) * {MICRO}"
    numbers = [
        "COALESCE(shopper_id, 0) * 4294967296 + item_id",
        f"time * 8 + {_KIND}",
        "COALESCE(order_id, 0)",
        f"CAST({amount} AS SIGNED)" if mysql else f"CAST({amount} + 0.5 AS INTEGER)",
    ]
    if mysql:
        with connection().cursor() as cursor:
            cursor.execute("SET SESSION group_concat_max_len = 1000000000")
    joined = ", ".join(f"group_concat({number})" for number in numbers)
    [(count, *texts)] = query(f"SELECT COUNT(*), {joined} FROM cfrecommend_event WHERE {where}")
    who, when, order, amounts = columns = [np.fromstring(text or "", np.int64, sep=",") for text in texts]
    if any(len(column) != count for column in columns):  # MySQL truncates without an error
        raise OSError("The database cut its answer short. Raise max_allowed_packet to 16M or more.")
    return [who >> 32, who & 0xFFFFFFFF, when & 7, when >> 3, order, amounts]
