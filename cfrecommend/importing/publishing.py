"""Moves the staged rows into the app's tables, in one transaction that is kept as short as it can be."""

from django.db import transaction
from django.utils.translation import gettext as _

from cfrecommend import catalog
from cfrecommend.importing import sifting
from cfrecommend.importing.quantities import PURCHASE
from cfrecommend.importing.sifting import EVENT, ITEM, ORDER, OWNER, SHOPPER
from cfrecommend.importing.staging import Stage
from cfrecommend.importing.summary import Skipped, Summary
from cfrecommend.models import Event, Forgotten, Order
from cfrecommend.store import bulk, forgotten, merging, undo
from cfrecommend.store.dialect import alias, query
from cfrecommend.store.keys import item_ids

UNDOING = f"kind > {Event.Kind.SHARE}"
ANY_UNDOING = f"MAX(CASE WHEN {UNDOING} THEN 1 ELSE 0 END)"


def publish(stage: Stage, summary: Summary, now: int) -> None:
    """Store the rows that are new, unless this is a dry run, and complete the summary. The import began at `now`."""
    bulk.analyse(stage.events)
    [(staged, since)] = query(f"SELECT COUNT(*), COALESCE(MIN(COALESCE(time, 0)), 0) FROM {stage.events}")
    sifting.derive_returns(stage)
    seen = sifting.latest()
    sifting.sift(stage, 0, seen, since)
    summary.refunded = _count_refunded(stage)
    while not summary.dry_run:
        items = _list_keys(stage, now)
        with transaction.atomic(alias()):
            item_ids(items)
            _add_shoppers(stage)
            older = _add_orders(stage)
            sifting.sift(stage, seen, sifting.latest(), since)
            if older:
                sifting.sift_orders(stage)
            _add_events(stage, older, now)
            if not (erased := _erased_meanwhile(stage, now)):
                break
            transaction.set_rollback(True, alias())
        for key, when in erased.items():
            staged -= _drop(stage, summary, key, when)
    [(summary.added,)] = query(f"SELECT COUNT(*) FROM {stage.events} WHERE line > 0")
    summary.known = staged - summary.added


def _count_refunded(stage: Stage) -> int:
    whole = f"""SELECT order_key FROM (SELECT DISTINCT order_key FROM {stage.refunded}) r
        LEFT JOIN {ORDER} o ON o.shop_key = r.order_key
        WHERE NOT o.refunded OR o.id IS NULL AND order_key IN (SELECT order_key FROM {stage.events})"""
    return int(
        query(f"SELECT COUNT(*) FROM ({whole} UNION SELECT order_key FROM {stage.events} WHERE line < 0) u")[0][0]
    )


def _list_keys(stage: Stage, now: int) -> list[str]:
    """Fill the stage's tables of shoppers and orders, and return its products. This needs no lock."""
    for table in (stage.shoppers, stage.orders):
        bulk.execute(f"DELETE FROM {table}")
    bulk.execute(
        f"""INSERT INTO {stage.shoppers} SELECT shopper, {ANY_UNDOING}
        FROM {stage.events} WHERE shopper IS NOT NULL GROUP BY shopper"""
    )
    bulk.execute(
        f"""INSERT INTO {stage.orders} SELECT order_key, MIN(shopper), MIN(COALESCE(time, {now})),
        COALESCE(SUM(CASE WHEN kind = {PURCHASE} THEN quantity * price END), 0), {ANY_UNDOING}, MIN(line)
        FROM {stage.events} WHERE order_key IS NOT NULL GROUP BY order_key"""
    )
    for table in (stage.shoppers, stage.orders):
        bulk.analyse(table)
    return [key for (key,) in query(f"SELECT DISTINCT item FROM {stage.events}")]


def _add_shoppers(stage: Stage) -> None:
    """A browser on which just one shopper signed in becomes theirs, as a guest does at login."""
    links = f"""(SELECT visitor, MIN(shopper) AS shopper FROM {stage.visitors} WHERE visitor <> shopper
        GROUP BY visitor HAVING MIN(shopper) = MAX(shopper)) v"""
    absent = f"NOT EXISTS (SELECT 1 FROM {SHOPPER} WHERE shop_key = %s)"
    bulk.add_missing(f"{SHOPPER} (shop_key)", f"SELECT DISTINCT shopper FROM {links} WHERE {absent % 'v.shopper'}")
    stored = f"{links} JOIN {SHOPPER} s ON s.shop_key = v.visitor WHERE s.merged_into_id IS NULL"
    for visitor, shopper in query(f"SELECT visitor, shopper FROM {stored}"):
        merging.merge(visitor, shopper)
    bulk.add_missing(
        f"{SHOPPER} (shop_key, merged_into_id)",
        f"SELECT visitor, {OWNER} FROM {links} JOIN {SHOPPER} s ON s.shop_key = v.shopper WHERE {absent % 'v.visitor'}",
    )
    bulk.add_missing(f"{SHOPPER} (shop_key)", f"SELECT shopper FROM {stage.shoppers} r WHERE {absent % 'r.shopper'}")


def _add_orders(stage: Stage) -> list[int]:
    """Returns those that were there before, which it locks as tracking does."""
    staged = f"{stage.orders} r LEFT JOIN {SHOPPER} s ON s.shop_key = r.shopper"
    bulk.add_missing(
        f"{ORDER} (shop_key, shopper_id, time, revenue)",
        f"""SELECT r.order_key, {OWNER}, r.time, r.revenue FROM {staged}
        WHERE NOT EXISTS (SELECT 1 FROM {ORDER} WHERE shop_key = r.order_key) ORDER BY r.line""",
    )
    lines = f"SELECT 1 FROM {EVENT} WHERE order_id = o.id"
    older = query(
        f"""SELECT o.id, COALESCE(o.shopper_id, {OWNER}), r.time, EXISTS ({lines} AND kind = {PURCHASE})
        FROM {staged} JOIN {ORDER} o ON o.shop_key = r.order_key
        WHERE o.refunded OR o.revenue <> r.revenue OR EXISTS ({lines})"""
    )
    orders, ids = Order.objects.using(alias()), sorted(row[0] for row in older)
    list(catalog.matching(orders.select_for_update().order_by("pk").values_list("pk"), "pk", ids))
    for order, shopper, time, sold in older:
        if not sold:  # a refund that was waiting for its order
            orders.filter(pk=order).update(shopper=shopper, time=time)
            Event.objects.using(alias()).filter(order=order).update(shopper=shopper)
    return ids


def _add_events(stage: Stage, older: list[int], now: int) -> None:
    # Settling is slow, so it is asked only for the shoppers and orders that have something taken back.
    undoing = f"r.undoing > 0 OR EXISTS (SELECT 1 FROM {EVENT} WHERE shopper_id = {OWNER} AND {UNDOING})"
    shoppers = _ids(
        f"SELECT {OWNER} FROM {stage.shoppers} r JOIN {SHOPPER} s ON s.shop_key = r.shopper WHERE {undoing}"
    )
    bulk.execute(
        f"""INSERT INTO {EVENT} (shopper_id, item_id, kind, time, order_id, quantity, price, rating, undated)
        SELECT COALESCE({OWNER}, o.shopper_id), i.id, r.kind, COALESCE(r.time, {now}), o.id, r.quantity, r.price,
            r.rating, r.time IS NULL
        FROM {stage.events} r LEFT JOIN {ITEM} i ON i.shop_key = r.item
        LEFT JOIN {SHOPPER} s ON s.shop_key = r.shopper LEFT JOIN {ORDER} o ON o.shop_key = r.order_key
        ORDER BY r.line"""
    )
    newly = f"NOT refunded AND shop_key IN (SELECT order_key FROM {stage.refunded})"
    if refunded := _ids(f"SELECT id FROM {ORDER} WHERE {newly}"):
        bulk.execute(f"UPDATE {ORDER} SET refunded = %s WHERE id IN ({','.join(map(str, refunded))})", [True])
    returned = _ids(f"SELECT o.id FROM {stage.orders} r JOIN {ORDER} o ON o.shop_key = r.order_key WHERE r.undoing > 0")
    undo.settle(shoppers=shoppers, orders={*older, *refunded, *returned})


def _erased_meanwhile(stage: Stage, began: int) -> dict[str, int]:
    """Shoppers who were forgotten after their rows were read. Locking every shopper instead would hold up checkouts."""
    if not Forgotten.objects.using(alias()).filter(time__gte=began).exists():
        return {}
    rows = f"SELECT shopper, MIN(COALESCE(time, 0)) FROM {stage.events} WHERE shopper IS NOT NULL GROUP BY shopper"
    first = dict(query(rows))
    return {key: when for key, when in forgotten.shoppers(first).items() if first[key] <= when}


def _drop(stage: Stage, summary: Summary, shopper: str, until: int) -> int:
    bulk.execute(f"DELETE FROM {stage.visitors} WHERE shopper = %s", [shopper])
    rows = bulk.execute(f"DELETE FROM {stage.events} WHERE shopper = %s AND COALESCE(time, 0) <= %s", [shopper, until])
    summary.skipped.setdefault(_("shopper asked to be forgotten"), Skipped()).count += rows
    return rows


def _ids(sql: str) -> set[int]:
    return {number for (number,) in query(sql)}
