"""Checks of the `CFRECOMMEND` setting."""

from collections.abc import Callable, Iterator, Mapping
from difflib import get_close_matches
from functools import partial
from typing import Any

from django.apps import apps
from django.contrib.auth import get_user_model
from django.core.checks import CheckMessage, Error, register
from django.core.exceptions import FieldError, ValidationError
from django.db.models import Model
from django.utils.module_loading import import_string

from cfrecommend import catalog, conf

EXAMPLE = 'CFRECOMMEND = {"PRODUCT_MODEL": "shop.Product", "AVAILABLE": {"in_stock": True}}'


@register("cfrecommend")
def check_wiring(**_: Any) -> list[CheckMessage]:
    # Each stage relies on the one before.
    return list(_keys()) or list(_model()) or [*_available(), *_fields(), *_paths()]


def _keys() -> Iterator[CheckMessage]:
    try:
        given = conf.given()
    except TypeError:
        given = {}
    for key in given.keys() - set(conf.KEYS):
        hint = near(str(key), conf.KEYS) or f"The keys are {', '.join(conf.KEYS)}."
        yield Error(f"CFRECOMMEND has an unknown key {key!r}.", hint, id="cfrecommend.E001")
    for key in conf.REQUIRED:
        if key not in given:
            hint = f"For example: {EXAMPLE}. An AVAILABLE of {{}} shows every product."
            yield Error(f"CFRECOMMEND needs the key {key!r}.", hint, id="cfrecommend.E002")


def _model() -> Iterator[CheckMessage]:
    try:
        catalog.model()
    except (AttributeError, LookupError, ValueError):
        name = conf.conf().PRODUCT_MODEL
        guess = near(str(name), [model._meta.label for model in apps.get_models()])
        hint = guess or 'Name a model of an installed app, as "app_label.Model".'
        yield Error(f"PRODUCT_MODEL is {name!r}, which is not an installed model.", hint, id="cfrecommend.E003")


def _available() -> Iterator[CheckMessage]:
    rule = conf.conf().AVAILABLE
    if isinstance(rule, Mapping):
        for lookup, value in rule.items():
            yield from _lookup("AVAILABLE", catalog.model(), lookup, partial(_filter, lookup, value))
    elif not isinstance(rule, str):
        hint = 'Give a filter such as {"in_stock": True}, or the dotted path of f(queryset, request).'
        yield Error(f"AVAILABLE cannot be {rule!r}.", hint, id="cfrecommend.E004")


def _filter(lookup: str, value: object) -> object:
    return catalog.model()._default_manager.filter(**{lookup: value})


def _fields() -> Iterator[CheckMessage]:
    wiring, product = conf.conf(), catalog.model()
    for key in ("PARENT_FIELD", "CATEGORY_FIELD", "PRICE_FIELD", "TEXT_FIELDS", "SHOPPER_FIELDS"):
        value, several = getattr(wiring, key), key.endswith("S")
        names = value if several else [value] if value else []
        if not isinstance(names, list | tuple) or not all(isinstance(name, str) for name in names):
            hint = 'Give a list of field names, such as ["name"].' if several else "Give the name of one field."
            yield Error(f"{key} cannot be {value!r}.", hint, id="cfrecommend.E004")
            continue
        model = get_user_model() if key == "SHOPPER_FIELDS" else product
        for name in names:
            yield from _lookup(key, model, name, partial(model._base_manager.values, name))


def _lookup(key: str, model: type[Model], lookup: str, attempt: Callable[[], object]) -> Iterator[CheckMessage]:
    try:
        attempt()
    except (FieldError, TypeError, ValidationError, ValueError) as error:
        names = [field.name for field in model._meta.get_fields()]
        first = str(lookup).split("__")[0]
        hint = (first not in names and near(first, names)) or str(error)
        yield Error(f"{key} has {lookup!r}, which does not fit {model._meta.label}.", hint, id="cfrecommend.E005")


def _paths() -> Iterator[CheckMessage]:
    for key in conf.PATHS:
        if isinstance(path := getattr(conf.conf(), key), str):
            try:
                import_string(path)
            except ImportError as error:
                yield Error(f"{key} is {path!r}, which cannot be imported.", str(error), id="cfrecommend.E006")


def near(word: str, words: list[str] | tuple[str, ...]) -> str:
    spellings = {each.lower(): each for each in words}
    return "".join(f"Did you mean {spellings[each]!r}?" for each in get_close_matches(word.lower(), spellings, n=1))
