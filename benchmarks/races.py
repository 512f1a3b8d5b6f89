"""What the benchmarks share: a row of results, timing, and inputs as sparse matrices."""

import gzip
from collections.abc import Callable
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
from scipy.sparse import csr_array

Row = tuple[str, str, float, str, float]  # what, input, our seconds, peer, the peer's seconds
MOST_RUNS, ENOUGH_SECONDS = 7, 3


def timed(work: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    """The best time of a few runs, or of one if it is slow, and the result."""
    times: list[float] = []
    while len(times) < MOST_RUNS and sum(times) < ENOUGH_SECONDS:
        result = None  # Freeing the previous result is not timed.
        start = perf_counter()
        result = work(*arguments)
        times.append(perf_counter() - start)
    return min(times), result


def sets(rows: Any, columns: Any) -> csr_array:
    """A matrix with a 1 for each distinct pair of labels."""
    import pandas as pd  # which would add to the memory that other benchmarks measure

    places = tuple(pd.factorize(np.asarray(labels))[0].astype(np.int32) for labels in (rows, columns))
    return csr_array((np.ones(len(rows), bool), places)).astype(np.float32)


def read_sets(path: Path, rows: str, columns: str) -> csr_array:
    """From two columns of a file in the import format."""
    import pandas as pd

    table = pd.read_csv(path, usecols=[rows, columns], dtype=str).dropna()
    return sets(table[rows], table[columns])


def read_gowalla(path: Path) -> csr_array:
    """(places, people), from lines that each hold a person and then their places."""
    with gzip.open(path, "rt") as file:
        pairs = [(place, person) for person, *places in map(str.split, file) for place in places]
    return sets(*zip(*pairs, strict=True))
