"""A shop's events cut at a date into a past, and the questions whose answers lie after it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from cfrecommend.engine.training.metrics import DISCOUNTS

TOP = len(DISCOUNTS)
MOST_CASES = 2000

Case = tuple[int, set[int]]  # a shopper or a product, and the products that its list should hold


@dataclass(frozen=True)
class Tasks:
    past: pd.DataFrame  # with shoppers, items and orders numbered from 1, and 0 for none
    days: float
    cases: dict[str, list[Case]]

    @classmethod
    def read(cls, path: Path, days: float) -> Self:
        events = pd.read_csv(path, dtype=dict.fromkeys(("shopper", "item", "order"), str), parse_dates=["time"])
        for column in ("shopper", "item", "order"):
            events[column] = pd.factorize(events[column], sort=True)[0] + 1 if column in events else 0
        cut = events["time"].max() - pd.Timedelta(days=days)
        past, sold = events[events["time"] <= cut], events[(events["time"] > cut) & (events["kind"] == "purchase")]
        had, known = _sets(past[past["kind"] == "purchase"], "shopper"), set(past["item"])
        wanted = _sets(sold[sold["shopper"].isin(past["shopper"])], "shopper")
        random = np.random.default_rng(0)
        pages = []
        for order in _sets(sold, "order").values():
            if len(order) > 1 and (choices := sorted(order & known)):
                shown = int(random.choice(choices))
                pages.append((shown, order - {shown}))
        new = {shopper: items - had.get(shopper, set()) for shopper, items in wanted.items()}
        every = {"discover": [case for case in new.items() if case[1]], "next": list(wanted.items()), "page": pages}
        drawn = {task: random.permutation(len(cases))[:MOST_CASES] for task, cases in every.items() if cases}
        return cls(past, days, {task: [every[task][at] for at in places] for task, places in drawn.items()})

    def subjects(self, task: str) -> list[int]:
        return [subject for subject, _ in self.cases[task]]

    def ndcg(self, task: str, lists: Sequence[Sequence[int]]) -> float:
        gains = [
            DISCOUNTS[: len(found)] @ [item in wanted for item in found] / DISCOUNTS[: len(wanted)].sum()
            for found, (_, wanted) in zip(lists, self.cases[task], strict=True)
        ]
        return float(np.mean(gains))


def _sets(events: pd.DataFrame, by: str) -> dict[int, set[int]]:
    return events[events[by] > 0].groupby(by)["item"].agg(set).to_dict()
