"""Checks of the project around the app: its databases and its other apps."""

from collections.abc import Iterator
from typing import Any

from django.apps import apps
from django.conf import settings
from django.core.checks import CheckMessage, Error, Warning, register

from cfrecommend import conf
from cfrecommend.checks.wiring import check_wiring
from cfrecommend.store.dialect import alias

SQLITE_HINT = (
    'Set its OPTIONS to {"transaction_mode": "IMMEDIATE", "timeout": 30, '
    '"init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL"}. '
    "Otherwise a transaction of the shop's can fail with “database is locked” while a rebuild runs."
)


@register("cfrecommend")
def check_setup(**_: Any) -> list[CheckMessage]:
    return [] if check_wiring() else [*_apps(), *_database()]


def _apps() -> Iterator[CheckMessage]:
    if not apps.is_installed("django.contrib.sessions"):
        hint = 'Add "django.contrib.sessions" to INSTALLED_APPS, unless guests use the signed id of the REST API.'
        yield Warning("Guests cannot be told apart without sessions.", hint, id="cfrecommend.W001")


def _database() -> Iterator[CheckMessage]:
    wanted = conf.conf().DATABASE
    if wanted not in settings.DATABASES:
        hint = f"The aliases are {', '.join(settings.DATABASES)}."
        yield Error(f"DATABASE is {wanted!r}, which is not in DATABASES.", hint, id="cfrecommend.E007")
        return
    if wanted not in ("default", alias()):
        hint = 'Put "cfrecommend.routers.Router" first in DATABASE_ROUTERS.'
        yield Error(f"DATABASE is {wanted!r}, but no router sends the app there.", hint, id="cfrecommend.E008")
    database = settings.DATABASES[alias()]
    if "sqlite" in database.get("ENGINE", "") and "memory" not in str(database["NAME"]):
        options = {key: str(value).upper() for key, value in dict(database.get("OPTIONS", {})).items()}
        if options.get("transaction_mode") != "IMMEDIATE" or "WAL" not in options.get("init_command", ""):
            message = f"The SQLite database {alias()!r} is not set up for a second writer."
            yield Warning(message, SQLITE_HINT, id="cfrecommend.W002")
