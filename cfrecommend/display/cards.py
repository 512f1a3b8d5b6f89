"""What is shown of a product: its name, its URL, and the attributes that `DISPLAY_FIELDS` names."""

from collections.abc import Sequence
from decimal import Decimal
from functools import cache
from typing import Any

from django.core.exceptions import ObjectDoesNotExist
from django.db.models import Manager, Model, prefetch_related_objects
from django.db.models.fields.files import FieldFile
from django.template.defaultfilters import floatformat

from cfrecommend.conf import conf
from cfrecommend.serving.reasons import Recommendation


def paths() -> dict[str, str]:
    return {"name": "__str__", "url": "get_absolute_url", **(conf().DISPLAY_FIELDS or {})}


def steps(path: str) -> list[str]:
    return [path] if path == "__str__" else path.split("__")


def prefetch(products: Sequence[Model]) -> None:
    """Load the relations that the fields cross, in one query each however long the list is."""
    if products:
        lookups = ("__".join(step for step, _ in relations(type(products[0]), path)) for path in paths().values())
        prefetch_related_objects(products, *filter(None, lookups))


def fields(product: Model) -> dict[str, Any]:
    return {"key": str(product.pk)} | {name: _read(product, path) for name, path in paths().items()}


def cards(recommendations: Sequence[Recommendation]) -> list[dict[str, Any]]:
    """What a card's template gets."""
    prefetch([each.product for each in recommendations])
    return [_priced(fields(each.product)) | each._asdict() for each in recommendations]


def _priced(card: dict[str, Any]) -> dict[str, Any]:
    if isinstance(price := card.get("price"), int | float | Decimal):
        card["price"] = conf().PRICE_FORMAT.format(floatformat(price, "2g"))
    return card


@cache
def relations(model: type[Model], path: str) -> list[tuple[str, type[Model]]]:
    """The leading steps of a path that cross relations, each with the model that it leads to."""
    crossed = []
    for step in steps(path):
        named = {getattr(field, "accessor_name", field.name): field for field in model._meta.get_fields()}
        if not (related := getattr(named.get(step), "related_model", None)):
            break
        crossed.append((step, related))
        model = related
    return crossed


def _read(value: Any, path: str) -> Any:
    """Follow a path, calling methods and taking the first of a related set. A file stands for its URL."""
    for step in steps(path):
        try:
            value = getattr(value, step, None) if step == "get_absolute_url" else getattr(value, step)
        except ObjectDoesNotExist:
            return None
        if isinstance(value, Manager):
            value = next(iter(value.all()), None)  # `first()` would pass the prefetched rows by
        elif callable(value):
            value = value()
        if value is None:
            return None
    if isinstance(value, FieldFile):
        return value.url if value else None
    return value
