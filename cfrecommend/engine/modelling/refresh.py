"""Brings a build up to date with new orders and products, at a cost that follows what has changed.

It renews what the product widgets and the popular lists show. The rest waits for the next rebuild.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from cfrecommend.engine import rows
from cfrecommend.engine.events import Array, Events, Products
from cfrecommend.engine.grouping import starts_of
from cfrecommend.engine.modelling import demand
from cfrecommend.engine.modelling.baskets import purchases
from cfrecommend.engine.modelling.bundles import Bundles
from cfrecommend.engine.modelling.orders import Orders
from cfrecommend.engine.modelling.pairs import Pairs
from cfrecommend.engine.modelling.text import Likeness
from cfrecommend.engine.modelling.touches import Touches
from cfrecommend.engine.overview import COUNTS, FACTS, Overview
from cfrecommend.engine.params import Params

# A product's lists are renewed with each order until it has twice this many, and then ever more seldom, so that
# one more order for a best seller does not, on average, read more than a few hundred.
ORDERS_READ = 128


def refresh(
    overview: Overview,
    params: Params,
    recent: Events,
    products: Products | None,
    orders_with: Callable[[Array], Events],
    fetch: Callable[[list[int]], Mapping[int, bytes]],
) -> tuple[Overview, list[tuple[int, bytes]]]:
    """The new overview, and the product rows that replace or add to the build's.

    recent holds the events since the last build or refresh. products is the whole catalogue if it has gained any, and
    otherwise None. orders_with(ids) gives every purchase, old and new, in the baskets that hold any of those
    products, and fetch(ids) gives the rows that they have now.
    """
    renewed: dict[str, tuple[Array, rows.Lists]] = {}
    if products is not None:
        overview, renewed["similar"] = _with_products(overview, products)
    sold = _sales(recent, overview)
    if len(sold) and params.purchase_weight:
        before, overview = overview.orders, _with_sales(overview, params, sold)
        step = 2 ** np.log2(np.maximum(overview.orders / ORDERS_READ, 1)).astype(np.int64)
        due = np.flatnonzero((overview.orders // step != before // step) & overview.listed)
        if len(due):
            orders = _sales(orders_with(due), overview)
            baskets, stored = Orders.of(orders, len(overview)), fetch(due.tolist())
            overview.orders[due] = baskets.holding[due]  # net of refunds
            related = [rows.one_list(stored.get(item), "related") for item in due.tolist()]
            joined = rows.Lists(starts_of(np.array([len(each) for each in related])), np.concatenate(related))
            renewed["also_bought"] = due, Pairs(baskets, params, overview).lists(due, joined)
            if params.basket == "order":  # Rules over whole histories cannot be had from some of the orders.
                totals = overview.orders, overview.baskets
                renewed["rules"] = due, Bundles(orders, params, len(overview), totals).lists(due)

    changed = sorted({item for ids, _ in renewed.values() for item in ids.tolist()})
    old = fetch(changed) if changed else {}
    new = {item: rows.unpack(old[item]) if item in old else {} for item in changed}
    for name, (ids, lists) in renewed.items():
        for at, item in enumerate(ids.tolist()):
            new[item][name] = lists[at]
    return overview, [(item, rows.pack(row)) for item, row in new.items()]


def _sales(events: Events, overview: Overview) -> Events:
    return purchases(events[events.item < len(overview)])


def _with_products(overview: Overview, products: Products) -> tuple[Overview, tuple[Array, rows.Lists]]:
    """Also gives the new "similar" lists of the new products and of the products most like them."""
    size = len(products)

    def resized(column: Array) -> Array:
        grown = np.zeros((size, *column.shape[1:]), column.dtype)
        grown[: len(column)] = column[:size]
        return grown

    likeness = Likeness(products)
    added = np.flatnonzero(products.listed & ~resized(overview.listed))
    ids = np.union1d(added, likeness.lists(added).entries["item"])
    facts = demand.facts(Touches.of(Events.of(), Params(), overview.clock, size), overview.half_lives, size)
    facts[: len(overview)] = overview.facts[:size]
    grown = replace(
        overview,
        listed=products.listed,
        category=products.category,
        fingerprint=likeness.fingerprints,
        orders=resized(overview.orders),
        sales=resized(overview.sales),
        facts=facts,
    )
    return grown, (ids, likeness.lists(ids))


def _with_sales(overview: Overview, params: Params, sold: Events) -> Overview:
    """Only purchases are added. The bound on what strangers' clicks count for would be lost over many refreshes."""
    size = len(overview)
    added = demand.facts(Touches.of(sold, params, overview.clock, size), overview.half_lives, size)
    facts, last_sold = overview.facts.copy(), FACTS.index("last_sold")
    facts[:, :COUNTS] += added[:, :COUNTS]
    facts[:, last_sold] = np.minimum(facts[:, last_sold], added[:, last_sold])
    baskets = Orders.of(sold, size)
    orders = overview.orders + baskets.holding
    return replace(overview, facts=facts, orders=orders, baskets=overview.baskets + len(baskets))
