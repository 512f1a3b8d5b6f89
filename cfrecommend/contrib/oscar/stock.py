"""Which of Oscar's products can be bought, and for how much."""

from decimal import Decimal
from typing import Any

from django.db.models import F, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce, Round
from django.http import HttpRequest
from oscar.core.loading import get_class, get_model


def available(products: QuerySet[Any], request: HttpRequest | None) -> QuerySet[Any]:
    """Public products that are in stock, themselves or as a variant, with the lowest price as `cfrecommend_price`."""
    strategy = getattr(request, "strategy", None) or get_class("partner.strategy", "Selector")().strategy()
    tax = Decimal(getattr(strategy, "rate", 0))  # of Oscar's FixedRateTax
    price = Coalesce(_lowest_price("product"), _lowest_price("product__parent"))
    priced = products.filter(parent=None, is_public=True).annotate(cfrecommend_price=Round(price * (1 + tax), 2))
    buyable: QuerySet[Any] = priced.filter(cfrecommend_price__isnull=False)
    return buyable


def _lowest_price(path: str) -> Subquery:
    in_stock = Q(num_in_stock__gt=Coalesce(F("num_allocated"), 0)) | Q(**{f"{path}__product_class__track_stock": False})
    records = get_model("partner", "StockRecord").objects.filter(
        in_stock, product__is_public=True, price__isnull=False, **{path: OuterRef("pk")}
    )
    return Subquery(records.order_by("price").values("price")[:1])
