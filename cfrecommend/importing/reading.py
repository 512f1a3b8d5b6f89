"""Turns values as they came into keys, kinds, seconds and numbers, and skips the rows that make no sense."""

import re
import time
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any
from zoneinfo import ZoneInfo

from django.db.models import Model
from django.utils import timezone
from django.utils.translation import gettext as _

from cfrecommend import limits
from cfrecommend.importing import quantities
from cfrecommend.importing.amounts import AmountReader
from cfrecommend.importing.batch import Batch, Unusable
from cfrecommend.importing.layouts import Layout, word
from cfrecommend.importing.options import Options
from cfrecommend.importing.quantities import PURCHASE, RETURN
from cfrecommend.importing.tables import Compound, Raw
from cfrecommend.importing.times import TimeReader
from cfrecommend.models import Event
from cfrecommend.spreadsheets import NULLS, from_text

Kind = Event.Kind
OTHER_NAMES = {
    Kind.VIEW: "viewed viewitem productview detailview click",
    Kind.FAVOURITE: "favorite wishlist addtowishlist like",
    Kind.CART: "addtocart basket addtobasket",
    Kind.PURCHASE: "purchased buy order transaction",
    Kind.REVIEW: "rating rate",
    Kind.UNFAVOURITE: "unfavorite removefromwishlist",
    Kind.UNCART: "removefromcart",
    Kind.RETURN: "refund",
}
KINDS = {name: kind.value for kind in Kind for name in (kind.name.lower(), *OTHER_NAMES.get(kind, "").split())}
PEOPLE = ("shopper", "email", "visitor")  # columns that say who, the most telling first
REFUNDED = ("cancelled", "canceled", "refunded", "voided", "expired", "trash")
UNSTORABLE = re.compile("[\0\ud800-\udfff]")
ROUNDED = re.compile(r"\d[.,]\d+E\+\d\d")  # what a spreadsheet leaves of a long number


def understood(raws: Iterable[Raw], options: Options) -> Iterator[tuple[Batch, list[str]]]:
    """Each batch, with the keys of the orders that it says are cancelled or refunded in whole."""
    zone = ZoneInfo(options.timezone) if options.timezone else timezone.get_default_timezone()
    times, amounts = TimeReader(zone, options.date_order, int(time.time())), AmountReader(options.decimal)
    for raw in raws:
        batch, layout = raw.batch, raw.layout
        amounts.commas |= raw.commas
        _choose(batch, "item", "sku", prefer_other=bool(options.item_field))
        _choose(batch, "shopper", "email", prefer_other="mail" in (options.shopper_field or ""))
        batch.convert("kind", _kind)
        batch.convert("order", partial(_key, raw.cells, NULLS))
        if layout.order_prefix:
            batch.columns["order"] = [key and key.removeprefix(layout.order_prefix) for key in batch["order"]]
        # Before any row is skipped for its product, since some layouts give the status on an order's first row only.
        refunded = _refunded(batch, layout)
        batch.convert("sku" if "sku" in batch.columns else "item", partial(_product, raw.cells))
        for name in filter(batch.columns.__contains__, PEOPLE):
            batch.convert(name, partial(_key, raw.cells, NULLS.union(layout.guests)))
        batch.convert("time", times)
        quantities.convert(batch, amounts)
        if layout.adapt:
            layout.adapt(batch)
        if not set(batch["kind"]) <= {PURCHASE, RETURN}:
            lines = zip(batch["order"], batch["kind"], strict=True)
            batch.columns["order"] = [order if kind in (PURCHASE, RETURN) else None for order, kind in lines]
        yield batch, refunded


def _choose(batch: Batch, name: str, other: str, *, prefer_other: bool) -> None:
    """Keep one of two columns that identify the same thing."""
    if name in batch.columns and other in batch.columns:
        unused = name if prefer_other else other
        del batch.columns[unused], batch.summary.columns[unused]


def _key(cells: bool, blanks: frozenset[str], value: Any) -> str | None:
    if type(value) is str:
        if cells and value.strip() in blanks:
            return None
        key = from_text(value) if cells else value if value.strip() else ""
        if cells and "E+" in key and ROUNDED.fullmatch(key):
            raise Unusable(_("key rounded by a spreadsheet"))
    elif isinstance(value, bool | bytes | tuple | Compound) or (isinstance(value, float) and abs(value) >= 1e15):
        raise Unusable(_("unreadable key"))
    else:
        value = value.pk if isinstance(value, Model) else value
        key = str(int(value) if isinstance(value, float) and value.is_integer() else value)
        if value is None or key in NULLS:
            return None
    if len(key) > limits.KEY_LENGTH:
        raise Unusable(_("key longer than %s characters") % limits.KEY_LENGTH)
    if not key.isprintable() and UNSTORABLE.search(key):
        raise Unusable(_("unreadable key"))
    return None if not key or (key in blanks and not (cells and type(value) is str)) else key


def _product(cells: bool, value: Any) -> str:
    if (key := _key(cells, frozenset(), value)) is None:
        raise Unusable(_("no product"))
    return key


def _kind(value: Any) -> int:
    if value is None or not str(value).strip():
        return PURCHASE
    if word(value) not in KINDS:
        raise Unusable(_("unknown kind of event"))
    return KINDS[word(value)]


def _refunded(batch: Batch, layout: Layout) -> list[str]:
    def is_refunded(status: Any) -> bool:
        if (name := word(status).removeprefix("wc")) in layout.unpaid:
            raise Unusable(_("order not paid for"))
        return name in REFUNDED

    if not batch.columns.keys() & {"status", "cancelled"}:
        return []
    batch.convert("status", is_refunded)
    batch.convert("cancelled", lambda when: bool(when) and str(when).strip() not in {"", *NULLS})
    marks = list(zip(batch["order"], map(max, batch["status"], batch["cancelled"]), strict=True))
    reason = _("cancelled, with no order number")
    batch.skip((reason if marked and not order else None for order, marked in marks), "order")
    return list(dict.fromkeys(order for order, marked in marks if marked and order))
