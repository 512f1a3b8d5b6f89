"""A router that keeps the app's tables in the database that `CFRECOMMEND["DATABASE"]` names."""

from typing import Any

from django.db.models import Model

from cfrecommend.conf import conf


class Router:
    def db_for_read(self, model: type[Model], **hints: Any) -> str | None:
        return conf().DATABASE if model._meta.app_label == "cfrecommend" else None

    db_for_write = db_for_read

    def allow_migrate(self, db: str, app_label: str, **hints: Any) -> bool | None:
        return db == conf().DATABASE if app_label == "cfrecommend" else None
