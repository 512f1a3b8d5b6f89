"""Frequent sets of products, with their counts, beside mlxtend and pyfim's Eclat.

Each starts from the form of input that suits it, and must find the same sets.

    python -m benchmarks.rules DATA_FOLDER
"""

import sys
from collections.abc import Iterable, Iterator
from operator import itemgetter
from pathlib import Path

import fim
import numpy as np
import pandas as pd
from mlxtend.frequent_patterns import apriori, fpgrowth
from scipy.sparse import csr_array

from benchmarks import shops
from benchmarks.races import Row, read_sets, sets, timed
from cfrecommend.engine.kernels.itemsets import Level, frequent_itemsets

MAX_SIZE, LIMIT = 3, 10_000_000


def measure(data: Path | None, sizes: Iterable[int] = shops.SIZES) -> Iterator[Row]:
    """A row for pyfim on each input, and one for the faster of mlxtend's two miners where those can finish."""
    for name, baskets, min_count, with_mlxtend in _inputs(data, sizes):
        name = f"{name}, in {min_count} orders or more"
        frequent_itemsets(baskets[:10], 2, MAX_SIZE, LIMIT)  # to compile
        seconds, found = timed(frequent_itemsets, baskets, min_count, MAX_SIZE, LIMIT)
        ours = _counts(*found)

        lists = [items.tolist() for items in np.split(baskets.indices, baskets.indptr[1:-1])]
        peer_seconds, theirs = timed(_eclat, lists, min_count)
        assert {frozenset(items): count for items, count in theirs} == ours, f"pyfim differs on {name}"
        yield "rule mining (frequent sets)", name, seconds, "pyfim eclat", peer_seconds

        if with_mlxtend:
            table, support = pd.DataFrame(baskets.astype(bool).toarray()), (min_count - 0.5) / len(lists)
            peer_seconds, theirs = min(
                (timed(miner, table, support) for miner in (_apriori, _fpgrowth)), key=itemgetter(0)
            )
            assert set(theirs.itemsets) == set(ours), f"mlxtend differs on {name}"
            yield "rule mining (frequent sets)", name, seconds, "mlxtend", peer_seconds


def _inputs(data: Path | None, sizes: Iterable[int]) -> Iterator[tuple[str, csr_array, int, bool]]:
    if data:
        yield "Groceries", read_sets(data / "groceries.events.csv.gz", "order", "item"), 10, True
        retail = read_sets(data / "online-retail.events.csv.gz", "order", "item")
        yield "Online Retail", retail, 200, True
        yield "Online Retail", retail, 50, False
    for size in sizes:
        events = shops.generate(size).events
        sold = events[events.order > 0]
        yield f"{size:,} simulated events", sets(sold.order, sold.item), 5, False


def _eclat(baskets: list[list[int]], min_count: int) -> list[tuple[tuple[int, ...], int]]:
    return fim.eclat(baskets, supp=-min_count, zmax=MAX_SIZE, report="a")


def _apriori(table: pd.DataFrame, support: float) -> pd.DataFrame:
    return apriori(table, support, max_len=MAX_SIZE, low_memory=True)


def _fpgrowth(table: pd.DataFrame, support: float) -> pd.DataFrame:
    return fpgrowth(table, support, max_len=MAX_SIZE)


def _counts(products: np.ndarray, levels: list[Level]) -> dict[frozenset[int], int]:
    members, counts = np.zeros((1, 0), int), {}
    for level in levels:
        members = np.column_stack([members[level.parent], products[level.last]])
        counts.update(zip(map(frozenset, members.tolist()), level.count.tolist(), strict=True))
    return counts


if __name__ == "__main__":
    for row in measure(Path(sys.argv[1])):
        print(*row, sep="\t", flush=True)
