"""A process that does what each line of its input says, and answers with a line of JSON."""

import json
import sys
from datetime import timedelta

import django

django.setup()

from django.core.management import call_command  # noqa: E402
from django.db import connection, connections  # noqa: E402

from cfrecommend.building import blocks, health, lease  # noqa: E402
from cfrecommend.building.rebuild import rebuild  # noqa: E402
from cfrecommend.store import live  # noqa: E402
from tests.building import shop  # noqa: E402
from tests.factories import make_products  # noqa: E402

blocks.SIZE, lease.SILENCE = 4, timedelta(seconds=3)


def answer(value):
    print(json.dumps(value), flush=True)


def prepare():
    for alias in connections:
        call_command("migrate", database=alias, run_syncdb=True, verbosity=0)
    return len(shop.stock())


def build(pause_at=None, skip="0"):
    """Pauses, until the next line, at a report of that stage."""
    reports = iter(range(int(skip), -1000, -1))

    def pause(stage, fraction):
        if stage == pause_at and next(reports) == 0:
            answer("paused")
            input()

    return rebuild(progress=pause).pk


def refresh():
    call_command("cfrecommend_refresh")
    return [table for table in connection.introspection.table_names() if table.startswith("cfrecommend")]


def grow():
    return len(make_products(300, name="A name that is shared"))


def room(pages):
    """SQLite then fails just as it does on a full disk."""
    with connection.cursor() as cursor:
        used = cursor.execute("PRAGMA page_count").fetchone()[0]
        return cursor.execute(f"PRAGMA max_page_count = {used + int(pages)}").fetchone()[0]


def state():
    connection.close_if_unusable_or_obsolete()
    return {
        "live": live.current().build_id,
        "rows": len(shop.rows()["products"]),
        "stored": sorted(shop.builds_with_rows()),
        "alarms": [problem.code for problem in health.problems() if problem.severity != "info"],
    }


if __name__ == "__main__":
    for line in sys.stdin:
        name, *arguments = line.split()
        try:
            answer(globals()[name](*arguments))
        except Exception as error:
            answer(f"{type(error).__name__}: {error}")
