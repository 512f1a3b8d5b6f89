"""The temporary tables that hold an import until it is whole. Nobody else sees them, and they go with the process."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from django.utils.translation import gettext as _

from cfrecommend.importing.batch import Batch
from cfrecommend.importing.options import PLAIN_COLUMNS
from cfrecommend.store import bulk

NUMBER = "double precision"
TABLES = {
    # An undated row has no time.
    "events": "line {line}, shopper {key}, item {key}, kind smallint, time bigint, order_key {key}, "
    f"quantity {NUMBER}, price {NUMBER}, rating {NUMBER}",
    "refunded": "order_key {key}",
    "kept": f"line {{line}}, order_key {{key}}, item {{key}}, quantity {NUMBER}",
    "visitors": "visitor {key}, shopper {key}",
    "compared": "line bigint, owner bigint, item bigint, kind smallint, time bigint, "
    f"quantity {NUMBER}, weight {NUMBER}",
    "owners": "id {line}",
    "items": "item {key}, parent {key}",
    "shoppers": "shopper {key}, undoing integer",
    "orders": f"order_key {{key}}, shopper {{key}}, time bigint, revenue {NUMBER}, undoing integer, line integer",
}


@dataclass
class Stage:
    """The name of each table."""

    events: str
    refunded: str  # orders cancelled or refunded in whole
    kept: str  # order lines, with their quantities net of refunds
    visitors: str  # a browser's id, with the shopper who signed in on it
    compared: str  # room in which rows meet stored events
    owners: str  # ids of the shoppers or orders whose events those are
    items: str  # each one in `events` that has no number yet
    shoppers: str  # each one in `events`
    orders: str  # the same
    lines: int  # numbers given out so far

    def add(self, batch: Batch, refunded: list[str]) -> None:
        bulk.load(self.refunded, {"order_key": refunded})
        if "kept" in batch.columns:
            kept = {"order_key": batch["order"], "item": batch["item"], "quantity": batch["kept"]}
            bulk.load(self.kept, {"line": self._number(batch), **kept})
            reason = _("quantity is zero")
            batch.skip((None if quantity else reason for quantity in batch["quantity"]), "")
        if "visitor" in batch.columns:
            pairs = list(zip(batch["visitor"], batch["shopper"], strict=True))
            links = [(visitor, shopper) for visitor, shopper in set(pairs) if visitor and shopper]
            bulk.load(self.visitors, dict(zip(("visitor", "shopper"), zip(*links, strict=True), strict=False)))
            batch.columns["shopper"] = [shopper or visitor for visitor, shopper in pairs]
        given = (name for name in PLAIN_COLUMNS if batch[name].count(None) < len(batch))
        columns = {name.replace("order", "order_key"): batch[name] for name in given}
        bulk.load(self.events, {"line": self._number(batch), **columns})

    def _number(self, batch: Batch) -> range:
        self.lines += len(batch)
        return range(self.lines - len(batch) + 1, self.lines + 1)


@contextmanager
def stage() -> Iterator[Stage]:
    with bulk.workspace(), ExitStack() as tables:
        yield Stage(lines=0, **{name: tables.enter_context(bulk.temporary(table)) for name, table in TABLES.items()})
