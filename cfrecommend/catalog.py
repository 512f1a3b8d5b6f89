"""The shop's products. No other module touches the product model."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, reduce
from operator import or_
from typing import Any, cast

from django.apps import apps
from django.core.exceptions import ValidationError
from django.db import connections
from django.db.models import CharField, IntegerField, Manager, Model, Q, QuerySet
from django.http import HttpRequest
from django.utils.module_loading import import_string
from django.utils.translation import gettext as _

from cfrecommend import limits
from cfrecommend.chunks import KEYS_PER_QUERY, chunked
from cfrecommend.conf import Settings, conf


@dataclass(frozen=True)
class Description:
    """What a build knows of a product besides its events."""

    key: str
    parent: str | None
    category: str | None
    price: float | None
    text: str


def model() -> type[Model]:
    return apps.get_model(conf().PRODUCT_MODEL)


def everything() -> QuerySet[Any]:
    """All products, available or not."""
    return model()._base_manager.order_by()


def available(request: HttpRequest | None = None) -> QuerySet[Any]:
    """The products that may be shown now."""
    rule, manager = conf().AVAILABLE, model()._default_manager
    if isinstance(rule, str):
        return cast(QuerySet[Any], import_string(rule)(manager.order_by(), request))
    if type(manager).get_queryset is Manager.get_queryset:  # one of the shop's own may go by the site or the time
        return _filtered(conf()).all()
    return _filtered.__wrapped__(conf())


@lru_cache(maxsize=1)
def _filtered(wiring: Settings) -> QuerySet[Any]:
    """Copying a query takes a fifth of the time that building it does."""
    return model()._default_manager.order_by().filter(**cast(Mapping[str, Any], wiring.AVAILABLE))


def key_of(product: object) -> str:
    """The key of a product, or of its primary key in any spelling; ValueError if it cannot be one."""
    product_model = model()
    if isinstance(product, Model):
        if not isinstance(product, product_model._meta.concrete_model or product_model):
            raise ValueError(f"Expected a {product_model._meta.label}, not a {product._meta.label}.")
        product = product.pk
    try:
        value = product_model._meta.pk.to_python(product)
        key = "" if isinstance(value, int) and abs(value) >= 2**63 else str(value)  # too large for any database
    except (ValidationError, OverflowError):
        key = ""
    if product is None or not 0 < len(key) <= limits.KEY_LENGTH or "\0" in key:
        raise ValueError(f"{str(product)[:50]!r} cannot be the key of a product.")
    return key


def in_category(category: object) -> Q:
    """A filter for one category or several, each an instance or a value of `CATEGORY_FIELD`."""
    if not (field := conf().CATEGORY_FIELD):
        raise ValueError('Categories need CFRECOMMEND["CATEGORY_FIELD"].')
    several = isinstance(category, list | tuple | set | QuerySet)
    return Q(**{f"{field}__in" if several else field: category})


def category_of(text: str) -> object:
    """A value of `CATEGORY_FIELD`, from its text; ValueError if it cannot be one."""
    in_category(text)
    try:
        value = everything().query.resolve_ref(conf().CATEGORY_FIELD or "").output_field.to_python(text)
    except ValidationError:
        value = None
    if value is None or (isinstance(value, int) and abs(value) >= 2**63):
        raise ValueError(_("%(text)r cannot be a category.") % {"text": text[:50]})
    return value


def among(products: object) -> Q:
    """A filter for the products of another queryset, sliced or not."""
    if not isinstance(products, QuerySet) or products.model._meta.concrete_model != model()._meta.concrete_model:
        raise ValueError(f"among must be a queryset of {model()._meta.label}.")
    chosen = products.values_list("pk", flat=True)
    return Q(pk__in=list(chosen) if products.query.is_sliced else chosen)  # MySQL has no LIMIT in a subquery


def matching(products: QuerySet[Any], field: str, values: Collection[Any]) -> Iterator[Any]:
    """The rows of `products` whose `field` is one of any number of values."""
    for some in chunked(values):
        yield from products.filter(**{f"{field}__in": some})


def fetch(keys: Collection[str], products: QuerySet[Any] | None = None) -> dict[str, Any]:
    """Instances by key, from `products` or the whole catalogue. Those that are gone are left out."""
    products = everything() if products is None else products
    if not 0 < len(keys) <= KEYS_PER_QUERY:
        return {str(product.pk): product for product in matching(products, "pk", keys)}
    # Every list ends here, and building the `pk__in` lookup takes the ORM a third of the whole call.
    database, pk = connections[products.db], products.model._meta.pk
    column = f"{database.ops.quote_name(pk.model._meta.db_table)}.{database.ops.quote_name(pk.column)}"
    values = [pk.get_db_prep_value(key, database) for key in keys]
    chosen = products.extra(where=[f"{column} IN ({', '.join(['%s'] * len(values))})"], params=values)
    return {str(product.pk): product for product in chosen}


def keys(products: QuerySet[Any]) -> list[str]:
    return [str(pk) for pk in products.values_list("pk", flat=True)]


def mains(products: QuerySet[Any]) -> list[str]:
    """The keys of those that are not variants, highest first, as many as the furthest page of a list could need."""
    if field := conf().PARENT_FIELD:
        products = products.filter(**{f"{field}__isnull": True})
    return keys(products.order_by("-pk")[: limits.LIST_OFFSET + limits.LIST_LENGTH + limits.EXCLUSIONS])


def in_category_of(key: str) -> Q:
    """A filter for the products that share a category with this one."""
    field = conf().CATEGORY_FIELD
    return in_category(everything().filter(pk=key).values(field)) if field else Q(pk__in=[])


def has_field(name: str) -> bool:
    return any(field.name == name for field in model()._meta.concrete_fields)


def identified_by(field: str, values: Collection[str]) -> dict[str, set[str]]:
    """The keys of the products whose `field` is each of these values, in any spelling that the field accepts."""
    pairs = everything().values_list(field, "pk")
    column = everything().query.resolve_ref(field).output_field
    spelt = {}
    for value in values:
        with suppress(ValidationError):
            spelt[value] = column.to_python(value.removesuffix(".0") if isinstance(column, IntegerField) else value)
    found: dict[Any, set[str]] = {}
    # SQLite's driver raises on an integer past 64 bits.
    wanted = {value for value in spelt.values() if not isinstance(value, int) or abs(value) < 2**63}
    for value, pk in matching(pairs, field, wanted):
        found.setdefault(value, set()).add(str(pk))
    return {value: found[typed] for value, typed in spelt.items() if typed in found}


def parents(keys: Collection[str]) -> dict[str, str]:
    """The parent of each of these products that is a variant."""
    if not (field := conf().PARENT_FIELD):
        return {}
    rows = matching(everything().values_list("pk", field), "pk", keys)
    return {str(pk): str(parent) for pk, parent in rows if parent is not None}


def describe(keys: Collection[str] | None = None) -> list[Description]:
    """These products or all, in one query. Of several categories or prices, the lowest stands for the product."""
    wiring = conf()
    named = [wiring.PARENT_FIELD, wiring.CATEGORY_FIELD, wiring.PRICE_FIELD]
    columns = list(dict.fromkeys(["pk", *filter(None, named), *wiring.TEXT_FIELDS]))
    products = everything().values(*columns).order_by("pk", *filter(None, named[1:]))
    found: dict[Any, Description] = {}
    for row in products if keys is None else matching(products, "pk", keys):
        if row["pk"] not in found:
            parent, category, price = (row[field] if field else None for field in named)
            found[row["pk"]] = Description(
                key=str(row["pk"]),
                parent=None if parent is None else str(parent),
                category=None if category in (None, "") else str(category),
                price=None if price is None else float(price),
                text=" ".join(str(row[field]) for field in wiring.TEXT_FIELDS if row[field]),
            )
    return list(found.values())


def search(text: str) -> QuerySet[Any]:
    """Products whose key is `text`, or whose short text fields hold each of its words."""
    found = _holding(model(), text)
    try:
        return everything().filter(found | Q(pk=key_of(text.strip())))
    except ValueError:
        return everything().filter(found)


def search_categories(text: str, limit: int) -> dict[str, str]:
    """The names, by key, of some categories that hold the words of `text`."""
    if related := _category_model():
        found = related._default_manager.filter(_holding(related, text))[:limit]
        return {str(category.pk): str(category) for category in found}
    return {value: value for value in _category_values(Q(**{f"{conf().CATEGORY_FIELD}__icontains": text}))[:limit]}


def category_names(keys: Collection[str]) -> dict[str, str]:
    """Names by key. Categories that are gone are left out."""
    if related := _category_model():
        return {str(category.pk): str(category) for category in matching(related._base_manager.all(), "pk", keys)}
    return {value: value for value in _category_values(in_category(list(keys)))}


def _category_model() -> type[Model] | None:
    """None where a category is a plain value."""
    owner: Any = model()
    for name in str(conf().CATEGORY_FIELD).split("__"):
        owner = None if name == "pk" else owner._meta.get_field(name).related_model
    return cast("type[Model] | None", owner)


def _category_values(chosen: Q) -> list[str]:
    field = str(conf().CATEGORY_FIELD)
    values = everything().filter(chosen).order_by(field).values_list(field, flat=True).distinct()
    return [str(value) for value in values if value not in (None, "")]


def _holding(searched: type[Model], text: str) -> Q:
    names = [field.name for field in searched._meta.concrete_fields if isinstance(field, CharField)]
    return Q(*(_any(Q(**{f"{name}__icontains": word}) for name in names) for word in text.split()))


def _any(filters: Iterable[Q]) -> Q:
    return reduce(or_, filters, Q(pk__in=[]))
