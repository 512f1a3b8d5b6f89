"""Each product's 50 nearest by cosine, beside implicit, similaripy and sparse_dot_topn.

Each starts from the same (products, shoppers) matrix, runs on the same threads, and must give the same scores.

    python -m benchmarks.similarity DATA_FOLDER
"""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import similaripy
from implicit.nearest_neighbours import all_pairs_knn
from scipy.sparse import csr_array, csr_matrix
from sklearn.preprocessing import normalize
from sparse_dot_topn import sp_matmul_topn

from benchmarks import shops
from benchmarks.races import Row, read_gowalla, read_sets, timed
from cfrecommend.engine.kernels.compiling import THREADS
from cfrecommend.engine.kernels.similarity import Neighbours, Similarity
from cfrecommend.engine.modelling.ratings import Ratings
from cfrecommend.engine.params import Params

K = 50  # The peers count a product as its own neighbour, so they are asked for one more.


def ours(matrix: csr_array) -> Neighbours:
    return Similarity.of(matrix).nearest(K)


def with_implicit(matrix: csr_matrix) -> csr_matrix:
    return all_pairs_knn(
        normalize(matrix).T.tocsr().astype(np.float64), K + 1, num_threads=THREADS, show_progress=False
    )


def with_similaripy(matrix: csr_matrix) -> csr_matrix:
    return similaripy.cosine(matrix, k=K + 1, num_threads=THREADS, verbose=False)


def with_sparse_dot_topn(matrix: csr_matrix) -> csr_matrix:
    unit = normalize(matrix)
    return sp_matmul_topn(unit, unit.T.tocsr(), top_n=K + 1, n_threads=THREADS)


PEERS = {"implicit": with_implicit, "similaripy": with_similaripy, "sparse_dot_topn": with_sparse_dot_topn}


def measure(data: Path | None, sizes: Iterable[int] = shops.SIZES) -> Iterator[Row]:
    """One row for each input, beside the peer that was fastest on it. Without a data folder, simulated shops only."""
    for name, matrix in _inputs(data, sizes):
        ours(matrix[:100])  # to compile
        seconds, found = timed(ours, matrix)
        times = {}
        for peer, run in PEERS.items():
            times[peer], theirs = timed(run, csr_matrix(matrix))
            np.testing.assert_allclose(_scores(theirs.tocsr()), found.scores, atol=1e-4, err_msg=f"{peer} on {name}")
        fastest = min(times, key=times.__getitem__)
        yield f"top-{K} similarity", name, seconds, fastest, times[fastest]


def _inputs(data: Path | None, sizes: Iterable[int]) -> Iterator[tuple[str, csr_array]]:
    if data:
        yield "Online Retail", read_sets(data / "online-retail.events.csv.gz", "item", "shopper")
        yield "Gowalla", read_gowalla(data / "gowalla.train.txt.gz")
    for size in sizes:
        shop = shops.generate(size)
        yield f"{size:,} simulated events", Ratings.of(shop.events, Params(), len(shop.products)).matrix.T.tocsr()


def _scores(nearest: csr_matrix) -> np.ndarray:
    """Each row's scores, falling, without the first, which is its own."""
    table = np.zeros((nearest.shape[0], K + 1))
    nearest.eliminate_zeros()
    table[np.arange(K + 1) < np.diff(nearest.indptr)[:, None]] = nearest.data
    return -np.sort(-table)[:, 1:]


if __name__ == "__main__":
    for row in measure(Path(sys.argv[1])):
        print(*row, sep="\t", flush=True)
