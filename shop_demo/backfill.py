"""The shop's orders as cfrecommend imports them. `cfrecommend_import --backfill` adds any that tracking missed."""

from collections.abc import Iterable, Mapping
from typing import Any

from django.db.models import Case, F, PositiveIntegerField, When

from shop_demo.models import Line


def order_lines() -> Iterable[Mapping[str, Any]]:
    return Line.objects.values(
        "order",
        "quantity",
        "price",
        item=F("product"),
        shopper=F("order__shopper"),
        time=F("order__placed"),
        returned=Case(When(refunded=True, then="quantity"), default=0, output_field=PositiveIntegerField()),
    )
