"""Follows the shop's users as they sign in and are deleted."""

from functools import partial
from typing import Any

from django.apps import apps
from django.contrib.auth import get_user_model, user_logged_in
from django.db import transaction
from django.db.models.signals import post_delete

from cfrecommend.store.dialect import alias
from cfrecommend.tracking import backlog
from cfrecommend.tracking.guests import recognise
from cfrecommend.tracking.privacy import erase, keys_of


def connect() -> None:
    user_logged_in.connect(_signed_in)
    for model in apps.get_models():
        if model._meta.concrete_model is get_user_model()._meta.concrete_model:  # a proxy signals in its own name
            post_delete.connect(_deleted, model)


def _signed_in(request: Any, user: Any, **_: Any) -> None:
    if request is not None:
        recognise(request, user)


def _deleted(instance: Any, using: str, **_: Any) -> None:
    submit = partial(backlog.submit, backlog.Write("forget", partial(erase, keys_of(instance)), repeatable=True))
    if using == alias():
        submit()  # and if the deletion rolls back, so does this
    else:
        transaction.on_commit(submit, using)
