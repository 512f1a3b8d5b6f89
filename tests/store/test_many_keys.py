"""Django does not split `__in` at SQLite's limit on variables, so whatever takes many keys has to."""

import sqlite3
import time

import pytest
from django.db import connection

from cfrecommend import best_sellers, export, forget, import_events, limits
from cfrecommend.models import Click, Event, Item, Order, Shopper
from cfrecommend.tracking import save_order, save_refund
from tests.shop.models import Product

pytestmark = pytest.mark.sqlite

LOWEST = 999  # of any SQLite that Django supports


@pytest.fixture
def many(db):
    """More products than a statement may have variables."""
    usual = connection.connection.setlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER, LOWEST)
    yield Product.objects.bulk_create(Product(name="P") for _ in range(LOWEST + 100))
    connection.connection.setlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER, usual)


def test_a_long_order_is_credited_and_refunded(many):
    save_order("a", "first", many[:1])
    Click.objects.create(shopper=Shopper.objects.get(), item=Item.objects.get(), widget="trending", time=time.time())
    save_order("a", "long", [(product, 2, 1) for product in many])
    save_refund("long", [(product, 1) for product in many])
    assert Order.objects.values_list("widget", "revenue").get(key="long") == ("trending", len(many))


def test_many_orders_are_imported_served_and_erased(many, rebuild):
    rows = [{"shopper": "a", "item": product.pk, "order": product.pk} for product in many]
    assert import_events(rows).added == len(many)
    rebuild()
    assert len(best_sellers(limit=limits.LIST_LENGTH, offset=400, exclude=many[: limits.EXCLUSIONS])) == 100
    assert import_events(row | {"status": "refunded"} for row in rows).refunded == len(many)
    assert len(export("a")["orders"]) == len(many)
    forget("a")
    assert not Event.objects.exists()
    assert import_events(rows).added == 0
