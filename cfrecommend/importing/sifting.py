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


def sift(stage: Stage, after: int, until: int, since: int) -> None:
    """Compare with the events whose ids are in this range. `since` is the time at which the input begins."""
    if until > after:
        fresh = f"e.id > {after} AND e.id <= {until}"
        _loose(stage, fresh)
        _purchases(stage, fresh)
        _returns(stage, f"{fresh} AND e.time >= {since}")


def sift_orders(stage: Stage) -> None:
    """Compare with orders stored since `sift`, where ids are no guide, because they are given out before the commit."""
    _purchases(stage, "e.id > 0")


def derive_returns(stage: Stage) -> None:
    """Stage a return, with a negative line number, for each stored order line that is larger than is now kept."""
    lines = f"""(SELECT MIN(line) AS line, order_key, item, SUM(quantity) AS quantity FROM {stage.kept}
        GROUP BY order_key, item) k"""
    bought = f"""SELECT SUM(e.quantity) FROM {EVENT} e
        WHERE e.order_id = o.id AND {_unindexed(f"e.item_id = i.id AND e.kind = {PURCHASE}")}"""
    bulk.execute(
        f"""INSERT INTO {stage.events} (line, item, kind, time, order_key, quantity) SELECT * FROM (
            SELECT -k.line AS line, k.item, {RETURN} AS kind, o.time, k.order_key, ({bought}) - k.quantity AS quantity
            FROM {lines} JOIN {ORDER} o ON o.shop_key = k.order_key JOIN {ITEM} i ON i.shop_key = k.item
        ) r WHERE quantity > {CRUMB}"""
    )


def _loose(stage: Stage, fresh: str) -> None:
    """Rows with no order are the same if shopper, product, kind, quantity and time, or the lack of one, are."""
    rows = f"{stage.events} WHERE order_key IS NULL"
    [(first, last, undated, guests)] = query(
        f"SELECT MIN(time), MAX(time), COUNT(*) - COUNT(time), COUNT(*) - COUNT(shopper) FROM {rows}"
    )
    _owners(stage, OWNER, f"(SELECT DISTINCT shopper FROM {rows}) r JOIN {SHOPPER} s ON s.shop_key = r.shopper")
    dated = [("e.time", f"e.time BETWEEN {first} AND {last}", "r.time IS NOT NULL")] if first else []
    for time, stored_when, staged_when in dated + [("0", "e.undated", "r.time IS NULL")] * bool(undated):
        select = f"SELECT 0, e.shopper_id, e.item_id, e.kind, {time}, e.quantity, -1"
        alike = _unindexed(f"{fresh} AND {stored_when} AND e.order_id IS NULL")
        stored = [f"{select} FROM {stage.owners} w CROSS JOIN {EVENT} e WHERE e.shopper_id = w.id AND {alike}"]
        if guests:
            stored.append(f"{select} FROM {EVENT} e WHERE e.shopper_id IS NULL AND {stored_when} AND {alike}")
        _compare(
            stage,
            stored,
            f"""SELECT r.line, {OWNER}, i.id, r.kind, COALESCE(r.time, 0), r.quantity, 1 FROM {stage.events} r
            LEFT JOIN {ITEM} i ON i.shop_key = r.item LEFT JOIN {SHOPPER} s ON s.shop_key = r.shopper
            WHERE {_unindexed(f"r.order_key IS NULL AND {staged_when} AND (r.shopper IS NULL OR s.id IS NOT NULL)")}""",
        )


def _purchases(stage: Stage, fresh: str) -> None:
    """An order that holds a product, in any variant, quantity or price, is not given it again."""
    if _compare_orders(stage, PURCHASE, fresh, "COALESCE(i.parent_id, i.id)", f"-{ALL}", "1"):
        # A stored order keeps its shopper. If it has none, that may be because they withheld consent.
        bulk.execute(
            f"""UPDATE {stage.events} SET shopper = NULL WHERE order_key IN (SELECT o.shop_key
            FROM (SELECT DISTINCT owner FROM {stage.compared} WHERE line = 0) c JOIN {ORDER} o ON o.id = c.owner)"""
        )


def _returns(stage: Stage, fresh: str) -> None:
    """Returns on an order are compared by their total, since the shop and its export seldom agree on the time."""
    if _compare_orders(stage, RETURN, fresh, "i.id", "-e.quantity", "r.quantity"):
        partly = f"SELECT total, line FROM {_totals(stage)} WHERE total > {CRUMB} AND total < weight - {CRUMB}"
        for quantity, line in query(partly):
            bulk.execute(f"UPDATE {stage.events} SET quantity = %s WHERE line = %s", [quantity, line])


def _compare_orders(stage: Stage, kind: int, fresh: str, product: str, stored_weight: str, weight: str) -> bool:
    keys = f"SELECT DISTINCT order_key FROM {stage.events} WHERE kind = {kind} AND order_key IS NOT NULL"
    _owners(stage, "o.id", f"({keys}) r JOIN {ORDER} o ON o.shop_key = r.order_key")
    stored = f"""SELECT 0, e.order_id, {product}, 0, 0, 0, {stored_weight} FROM {stage.owners} w
        CROSS JOIN {EVENT} e LEFT JOIN {ITEM} i ON i.id = e.item_id
        WHERE e.order_id = w.id AND {_unindexed(f"{fresh} AND e.kind = {kind}")}"""
    staged = f"""SELECT r.line, o.id, {product}, 0, 0, 0, {weight} FROM {stage.events} r
        JOIN {ORDER} o ON o.shop_key = r.order_key LEFT JOIN {ITEM} i ON i.shop_key = r.item WHERE r.kind = {kind}"""
    return _compare(stage, [stored], staged)


def _owners(stage: Stage, column: str, source: str) -> None:
    """List the shoppers or orders whose stored events are to be looked at. CROSS JOIN makes SQLite start from them."""
    bulk.execute(f"DELETE FROM {stage.owners}")
    bulk.execute(f"INSERT INTO {stage.owners} SELECT DISTINCT {column} FROM {source}")
    bulk.analyse(stage.owners)


def _unindexed(condition: str) -> str:
    """Hide a filter from the planner.

    After an earlier import its statistics are stale. It takes the filter to leave a row or two, and chooses joins
    whose time grows with the square of the rows.
    """
    return f"CASE WHEN {condition} THEN 1 ELSE 0 END > 0"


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
