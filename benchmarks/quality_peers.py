"""What a shop could use instead, each at several settings: counting, implicit's models and EASE (Steck 2019)."""

import warnings
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from implicit.als import AlternatingLeastSquares
from implicit.nearest_neighbours import BM25Recommender, CosineRecommender
from scipy.linalg import inv
from scipy.sparse import csr_matrix, issparse

from benchmarks.quality_tasks import TOP, Tasks

EASE_PRODUCTS = 8000  # the most popular, since its matrix is dense
Scorer = Callable[[list[int]], np.ndarray | csr_matrix]  # a row of scores for each subject
Peer = tuple[str, Scorer, Scorer]  # its name, and its scores for shoppers and for products


def best_peers(tasks: Tasks) -> dict[str, tuple[str, float]]:
    """For each task, the peer that turned out best, and its NDCG."""
    past = tasks.past
    sold, shape = past[past["kind"] == "purchase"], (past["shopper"].max() + 1, past["item"].max() + 1)
    bought = _counts(sold, "shopper", shape)
    results: dict[str, dict[str, float]] = {task: {} for task in tasks.cases}

    def judge(task: str, name: str, scorer: Scorer) -> None:
        subjects = tasks.subjects(task)
        scores = scorer(subjects)
        scores = np.array(scores.toarray() if issparse(scores) else scores, np.float32)
        scores[:, 0] = -np.inf
        if task == "next":  # A peer may show or hide past purchases, whichever suits it.
            results[task][f"{name}, with repeats"] = tasks.ndcg(task, _top(scores))
        scores[(np.arange(len(subjects)), subjects) if task == "page" else bought[subjects].nonzero()] = -np.inf
        results[task][name] = tasks.ndcg(task, _top(scores))

    lately = sold[sold["time"] > sold["time"].max() - pd.Timedelta(days=tasks.days)]
    counting = [_best_sellers("best sellers", sold, shape[1]), _best_sellers("recent best sellers", lately, shape[1])]
    with warnings.catch_warnings(action="ignore"):  # implicit's advice on matrix formats and threads
        for peers in (counting, _models(_counts(past, "shopper", shape))):
            for name, for_shoppers, for_products in peers:
                for task in results:
                    judge(task, name, for_products if task == "page" else for_shoppers)
        if "page" in results:
            for name, _, for_products in _models(_counts(past, "order", (past["order"].max() + 1, shape[1]))):
                judge("page", f"{name}, by order", for_products)
    return {task: max(scores.items(), key=lambda result: result[1]) for task, scores in results.items()}


def _models(counts: csr_matrix) -> Iterator[Peer]:
    sets = counts.sign()
    yield "counting", counts.__getitem__, lambda items: sets[:, items].T @ sets
    for name, model in (("cosine", CosineRecommender), ("BM25", BM25Recommender)):
        for neighbours in (20, 200):
            nearest = model(K=neighbours)
            nearest.fit(counts.astype(float), show_progress=False)
            yield _item_based(f"{name} ({neighbours} neighbours)", counts, nearest.similarity)
    for factors, confidence, penalty in ((100, 1, 0.01), (128, 2, 50), (128, 20, 50)):
        als = AlternatingLeastSquares(factors, regularization=penalty, alpha=confidence, random_state=0)
        als.fit(counts, show_progress=False)
        yield _factored(f"ALS ({factors} factors, alpha {confidence})", als.user_factors, als.item_factors)
    for penalty in (100, 500):
        yield _ease(sets, penalty)


def _best_sellers(name: str, sold: pd.DataFrame, size: int) -> Peer:
    def scores(subjects: list[int]) -> np.ndarray:
        return np.tile(np.bincount(sold["item"], minlength=size), (len(subjects), 1))

    return name, scores, scores


def _item_based(name: str, histories: csr_matrix, weights: csr_matrix) -> Peer:
    return name, lambda shoppers: histories[shoppers] @ weights, weights.__getitem__


def _factored(name: str, people: np.ndarray, products: np.ndarray) -> Peer:
    return name, lambda shoppers: people[shoppers] @ products.T, lambda items: products[items] @ products.T


def _ease(sets: csr_matrix, penalty: float) -> Peer:
    head = np.argsort(-sets.getnnz(axis=0), kind="stable")[:EASE_PRODUCTS]
    spread = csr_matrix((np.ones(len(head), np.float32), (np.arange(len(head)), head)), (len(head), sets.shape[1]))
    known = sets[:, head]
    precision = inv((known.T @ known).toarray() + penalty * np.eye(len(head), dtype=np.float32))
    weights = np.eye(len(head), dtype=np.float32) - precision / precision.diagonal()
    return (
        f"EASE (penalty {penalty})",
        lambda shoppers: known[shoppers] @ weights @ spread,
        lambda items: spread[:, items].T @ weights @ spread,
    )


def _counts(events: pd.DataFrame, by: str, shape: tuple[int, int]) -> csr_matrix:
    events = events[events[by] > 0]
    return csr_matrix((np.ones(len(events), np.float32), (events[by], events["item"])), shape)


def _top(scores: np.ndarray) -> list[list[int]]:
    best = np.argpartition(-scores, TOP)[:, :TOP]
    return np.take_along_axis(best, np.argsort(-np.take_along_axis(scores, best, 1)), 1).tolist()
