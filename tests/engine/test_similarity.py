import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy.sparse import csr_array

from cfrecommend.engine.kernels.similarity import Similarity, strongest
from cfrecommend.engine.params import MEASURES
from tests.engine.textbook import assert_best, similarities

scores = arrays(
    np.float32,
    array_shapes(min_dims=2, max_dims=2, max_side=9),
    elements=st.sampled_from(np.float32([0, 0.1, 1, 2, 5]).tolist()),
)


def nearest(dense, k, measure="cosine", rows=None, **limits):
    return Similarity.of(csr_array(np.array(dense, np.float32)), measure).nearest(k, rows, **limits)


@pytest.mark.parametrize(
    ("measure", "value"),
    [("cosine", 0.8605), ("shared_cosine", 0.9084), ("pearson", 0.5), ("euclidean", 0.25), ("cooccurrence", 0.8660)],
)
def test_each_measure_gives_its_worked_value(measure, value):
    found = nearest([[5, 3, 4, 0], [3, 1, 5, 2]], 1, measure)
    assert found.ids.tolist() == [[1], [0]]
    assert found.shared.tolist() == [[3], [3]]
    assert found.scores == pytest.approx(value, abs=5e-5)


@pytest.mark.parametrize("measure", MEASURES)
@given(scores, st.integers(1, 5), st.sampled_from([0, 0.31, 1]), st.integers(1, 3), st.sampled_from([0, 2.5]))
def test_each_measure_agrees_with_brute_force(measure, dense, k, threshold, min_overlap, shrinkage):
    found = nearest(dense, k, measure, threshold=threshold, min_overlap=min_overlap, shrinkage=shrinkage)
    expected = similarities(dense, measure, threshold, min_overlap, shrinkage)
    for row, (ids, values, shared) in enumerate(zip(found.ids, found.scores, found.shared, strict=True)):
        kept = values > 0
        assert_best(ids[kept], values[kept], expected[row], k)
        assert shared[kept].tolist() == ((dense[row] > 0) & (dense[ids[kept]] > 0)).sum(axis=1).tolist()


@pytest.mark.parametrize("measure", MEASURES)
def test_rows_that_reach_few_others_and_rows_that_reach_many_agree_with_brute_force(measure):
    random = np.random.default_rng(0)
    dense = random.integers(1, 6, (700, 60)) * (random.random((700, 60)) < np.geomspace(0.4, 0.004, 60))
    dense[::2, :30] = 0
    rows = np.arange(0, 700, 23)
    found = nearest(dense, 7, measure, rows)
    for ids, values, expected in zip(found.ids, found.scores, similarities(dense, measure, rows=rows), strict=True):
        assert_best(ids[values > 0], values[values > 0], expected, 7)


@pytest.mark.parametrize("k", [1, 50, 400])
def test_thousands_of_ties_go_to_the_lowest_ids(k):
    assert nearest(np.ones((3000, 2)), k, rows=[2999]).ids.tolist() == [list(range(k))]


@pytest.mark.parametrize("flat", [0.1, 3, 10])
def test_no_variance_gives_no_pearson_similarity(flat):
    assert not nearest([[flat] * 7, range(1, 8), [flat] * 7], 2, "pearson").scores.any()


def test_a_block_of_rows_gets_what_the_whole_would_give():
    dense = np.random.default_rng(1).random((300, 40)).round(1) ** 8
    whole, part = nearest(dense, 5), nearest(dense, 5, rows=[250, 3, 3])
    assert np.array_equal(part.ids, whole.ids[[250, 3, 3]])
    assert np.array_equal(part.scores, whole.scores[[250, 3, 3]])


def test_a_feature_that_every_row_has_is_not_quadratic():
    found = Similarity.of(csr_array(np.ones((200_000, 1), np.float32)), max_column=4).nearest(2)
    assert found.ids[0].tolist() == [199_996, 199_997]


@pytest.mark.parametrize("shape", [(0, 0), (0, 3), (3, 0), (3, 3)])
def test_an_empty_matrix_has_no_neighbours(shape):
    assert nearest(np.zeros(shape), 2).scores.tolist() == [[0, 0]] * shape[0]


def test_the_general_form_scales_any_product_and_drops_what_is_not_positive():
    random = np.random.default_rng(2)
    left, right = random.integers(-1, 3, (6, 9)), random.integers(0, 3, (9, 14))
    across, down = random.random(6), random.random(14)
    found = strongest(csr_array(left), csr_array(right), 4, row_scale=across, column_scale=down, skip_self=False)
    for row, expected in zip(found.to_matrix(14).toarray(), left @ right * across[:, None] * down, strict=True):
        assert np.sort(row)[-4:] == pytest.approx(np.sort(expected.clip(0))[-4:])


@pytest.mark.parametrize(
    "arguments", [{"k": 0}, {"k": 1, "rows": [2]}, {"k": 1, "rows": [-1]}, {"k": 1, "measure": "x"}]
)
def test_bad_arguments_are_refused_before_compiled_code_sees_them(arguments):
    with pytest.raises(ValueError, match=r"must be|Unknown measure"):
        nearest(np.ones((2, 2)), **arguments)


@pytest.mark.system
def test_it_compiles_where_no_folder_is_writable():
    # This locator serves only notebooks, so numba finds nowhere to keep its cache.
    env = os.environ | {"NUMBA_CACHE_LOCATOR_CLASSES": "IPythonCacheLocator"}
    code = (
        "import numpy; from cfrecommend.engine.kernels.selection import count_from as f;"
        "print(f(numpy.arange(5), 5, 3), f.stats.cache_path)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], env=env, text=True).split() == ["2", "None"]
