"""Drops the staged rows that are stored already. It only reads the app's own tables.

Rows and stored events that could be the same thing form a group. Each stored event has a negative weight and comes
first, and a row is new once the running total of its group is above zero. So three identical rows against two stored
events leave one, and the whole comparison is one sort, however large a group is.
"""

from cfrecommend.importing.quantities import PURCHASE, RETURN
from cfrecommend.importing.staging import Stage
from cfrecommend.store import bulk
from cfrecommend.store.dialect import query

ALL = 1e15  # a weight that no number of rows makes up for
CRUMB = 1e-9  # what adding fractions may leave
EVENT, ITEM, ORDER, SHOPPER = (f"cfrecommend_{name}" for name in ("event", "item", "order", "shopper"))
OWNER = "COALESCE(s.merged_into_id, s.id)"  # of the shopper `s`, who may have been a guest and since signed in


def latest() -> int:
    """The id of the last stored event."""
    return int(query(f"SELECT COALESCE(MAX(id), 0) FROM {EVENT}")[0][0])


def sift(stage: Stage, after: int, until: int, since: int) -> None:
    """Compare with the events whose ids are in this range. `since` is the time at which the input begins."""
    if until > after:
        fresh = f"e.id > {after} AND e.id <= {until}"
        _loose(stage, fresh)
        _purchases(stage, f"SELECT order_key FROM {stage.events}", fresh)
        _returns(stage, f"{fresh} AND e.time >= {since}")


def sift_orders(stage: Stage) -> None:
    """Compare with orders stored since `sift`, where ids are no guide, because they are given out before the commit."""
    _purchases(stage, f"SELECT order_key FROM {stage.orders}", "1 = 1")


def derive_returns(stage: Stage) -> None:
    """Stage a return, with a negative line number, for each stored order line that is larger than is now kept."""
    bulk.execute(
        f"""INSERT INTO {stage.events} (line, item, kind, time, order_key, quantity)
        SELECT -k.line, k.item, {RETURN}, o.time, k.order_key, SUM(e.quantity) - k.quantity
        FROM (SELECT MIN(line) AS line, order_key, item, SUM(quantity) AS quantity FROM {stage.kept}
            GROUP BY order_key, item) k
        JOIN {ORDER} o ON o.shop_key = k.order_key JOIN {ITEM} i ON i.shop_key = k.item
        JOIN {EVENT} e ON e.order_id = o.id AND e.item_id + 0 = i.id AND e.kind = {PURCHASE}
        GROUP BY k.line, k.item, k.order_key, k.quantity, o.time HAVING SUM(e.quantity) - k.quantity > {CRUMB}"""
    )


def _loose(stage: Stage, fresh: str) -> None:
    """Rows with no order are the same if shopper, product, kind, quantity and time, or the lack of one, are."""
    [(first, last, undated)] = query(
        f"SELECT MIN(time), MAX(time), COUNT(*) - COUNT(time) FROM {stage.events} WHERE order_key IS NULL"
    )
    rules = [("e.time", f"e.time BETWEEN {first} AND {last}", "r.time IS NOT NULL")] if first else []
    for time, stored_when, staged_when in rules + [("0", "e.undated", "r.time IS NULL")] * bool(undated):
        stored = f"""SELECT 0, e.shopper_id, e.item_id, e.kind, {time}, e.quantity, -1 FROM {EVENT} e
            WHERE {fresh} AND {stored_when} AND COALESCE(e.order_id, 0) = 0 AND """
        named = f"SELECT {OWNER} FROM {SHOPPER} s WHERE s.shop_key IN (SELECT shopper FROM {stage.events})"
        _compare(
            stage,
            [stored + f"e.shopper_id IN ({named})", stored + "e.shopper_id IS NULL"],
            f"""SELECT r.line, {OWNER}, i.id, r.kind, COALESCE(r.time, 0), r.quantity, 1 FROM {stage.events} r
            JOIN {ITEM} i ON i.shop_key = r.item LEFT JOIN {SHOPPER} s ON s.shop_key = r.shopper
            WHERE r.order_key IS NULL AND {staged_when} AND (r.shopper IS NULL OR s.id IS NOT NULL)""",
        )


def _purchases(stage: Stage, order_keys: str, fresh: str) -> None:
    """An order that holds a product, in any variant, quantity or price, is not given it again."""
    product, orders = "COALESCE(i.parent_id, i.id)", f"SELECT id FROM {ORDER} WHERE shop_key IN ({order_keys})"
    if _compare(
        stage,
        [
            f"""SELECT 0, e.order_id, {product}, 0, 0, 0, -{ALL} FROM {EVENT} e JOIN {ITEM} i ON i.id = e.item_id
            WHERE {fresh} AND e.kind = {PURCHASE} AND e.order_id IN ({orders})"""
        ],
        f"SELECT r.line, o.id, {product}, 0, 0, 0, 1 FROM {_ordered(stage)} WHERE r.kind = {PURCHASE}",
    ):
        # A stored order keeps its shopper. If it has none, that may be because they withheld consent.
        bulk.execute(
            f"""UPDATE {stage.events} SET shopper = NULL WHERE order_key IN (SELECT o.shop_key FROM {ORDER} o
            WHERE o.id IN (SELECT owner FROM {stage.compared} WHERE line = 0))"""
        )


def _returns(stage: Stage, fresh: str) -> None:
    """Returns on an order are compared by their total, since the shop and its export seldom agree on the time."""
    keys = f"SELECT order_key FROM {stage.events} WHERE kind = {RETURN}"
    if _compare(
        stage,
        [
            f"""SELECT 0, e.order_id, e.item_id, 0, 0, 0, -e.quantity FROM {EVENT} e
            WHERE {fresh} AND e.kind = {RETURN} AND e.order_id IN (SELECT id FROM {ORDER} WHERE shop_key IN ({keys}))"""
        ],
        f"SELECT r.line, o.id, i.id, 0, 0, 0, r.quantity FROM {_ordered(stage)} WHERE r.kind = {RETURN}",
    ):
        partly = f"SELECT total, line FROM {_totals(stage)} WHERE total > {CRUMB} AND total < weight - {CRUMB}"
        for quantity, line in query(partly):
            bulk.execute(f"UPDATE {stage.events} SET quantity = %s WHERE line = %s", [quantity, line])


def _ordered(stage: Stage) -> str:
    return f"{stage.events} r JOIN {ORDER} o ON o.shop_key = r.order_key JOIN {ITEM} i ON i.shop_key = r.item"


def _totals(stage: Stage) -> str:
    return f"""(SELECT line, weight, SUM(weight) OVER (PARTITION BY owner, item, kind, time, quantity
        ORDER BY ABS(line) ROWS UNBOUNDED PRECEDING) AS total FROM {stage.compared}) t"""


def _compare(stage: Stage, stored: list[str], staged: str) -> bool:
    """Drop the rows that stored events account for. False if no event could."""
    bulk.execute(f"DELETE FROM {stage.compared}")
    if not sum(bulk.execute(f"INSERT INTO {stage.compared} {select}") for select in stored):
        return False
    bulk.execute(f"INSERT INTO {stage.compared} {staged}")
    bulk.analyse(stage.compared)
    held = f"SELECT line FROM {_totals(stage)} WHERE line <> 0 AND total <= {CRUMB}"
    bulk.execute(f"DELETE FROM {stage.events} WHERE line IN ({held})")
    return True
