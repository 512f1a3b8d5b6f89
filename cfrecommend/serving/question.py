"""What a caller asks for, checked before anything is read."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Any, Self, TypedDict

from django.db.models import Q, QuerySet
from django.http import HttpRequest

from cfrecommend import catalog, limits
from cfrecommend.serving.reasons import Recommendation
from cfrecommend.serving.widgets import Widget


class Options(TypedDict, total=False):
    """The keywords that every list takes."""

    limit: int
    offset: int
    exclude: Iterable[object]
    category: object
    among: QuerySet[Any] | None
    request: HttpRequest | None


@dataclass(slots=True)
class Question:
    widget: Widget
    who: Any
    products: dict[str, object]  # those asked about, by key, as they were given
    limit: int
    offset: int
    exclude: dict[str, object]
    filters: list[Q]
    request: HttpRequest | None
    repeats: bool | None

    @classmethod
    def of(
        cls,
        widget: Widget,
        subject: Any = None,
        *,
        limit: int = 6,
        offset: int = 0,
        exclude: Iterable[object] = (),
        category: object = None,
        among: QuerySet[Any] | None = None,
        request: HttpRequest | None = None,
        repeats: bool | None = None,
    ) -> Self:
        """Raises ValueError for what no state of the shop could answer."""
        _check("limit", limit, limits.LIST_LENGTH)
        _check("offset", offset, limits.LIST_OFFSET)
        filters = [] if category is None else [catalog.in_category(category)]
        if among is not None:
            filters.append(catalog.among(among))
        if widget.personal and request is None and hasattr(subject, "META"):
            request = subject
        about = (
            {}
            if widget.personal or not widget.subject
            else _by_key("products", subject, limits.CART_SIZE if widget.subject == "products" else 1)
        )
        excluded = _by_key("exclusions", exclude, limits.EXCLUSIONS)
        return cls(
            widget, subject if widget.personal else request, about, limit, offset, excluded, filters, request, repeats
        )


def _check(name: str, value: object, most: int) -> None:
    if not isinstance(value, int) or not 0 <= value <= most:
        raise ValueError(f"{name} must be a whole number from 0 to {most}, not {value!r}.")


def _by_key(name: str, given: object, most: int) -> dict[str, object]:
    """One product or several. A recommendation stands for its product, so one list can exclude another."""
    if given is None:
        return {}
    alone = isinstance(given, str | Recommendation) or not isinstance(given, Iterable)
    products = [given] if alone else list(islice(given, most + 1))  # type: ignore[call-overload]
    if len(products) > most:
        raise ValueError(f"Too many {name}: the limit is {most}.")
    products = [each.product if isinstance(each, Recommendation) else each for each in products]
    return {catalog.key_of(product): product for product in products}
