import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cfrecommend.engine import rows
from cfrecommend.engine.overview import Overview
from tests.engine.shops import modelled, tastes

ROWS = st.dictionaries(st.sampled_from(list(rows.LISTS)), st.integers(0, 5)).map(
    lambda lengths: {
        name: np.frombuffer(np.random.default_rng(length).bytes(length * rows.LISTS[name].itemsize), rows.LISTS[name])
        for name, length in lengths.items()
    }
)


@given(ROWS)
def test_a_row_comes_back_as_it_was_packed(row):
    found = rows.unpack(rows.pack(row))
    assert {name: entries.tobytes() for name, entries in found.items() if name in row} == {
        name: entries.tobytes() for name, entries in row.items()
    }
    assert not any(len(found[name]) for name in found.keys() - row.keys())


@given(ROWS, st.data())
def test_a_row_that_is_cut_short_or_changed_is_refused(row, data):
    packed = rows.pack(row)
    at, flip = data.draw(st.integers(0, len(packed) - 1)), data.draw(st.integers(1, 255))
    for damaged in (packed[:at], packed[:at] + bytes([packed[at] ^ flip]) + packed[at + 1 :], packed + b"\0"):
        with pytest.raises(ValueError, match="damaged"):
            rows.unpack(damaged)


def test_an_overview_survives_storage_and_damage_to_it_is_noticed():
    overview = modelled(tastes(orders=30)).overview
    data = overview.to_bytes()
    restored = Overview.from_bytes(data)
    np.testing.assert_equal(restored.facts, overview.facts)
    assert (restored.baskets, restored.clock.period) == (30, overview.clock.period)
    at = data.index(overview.facts.tobytes()) + 100
    for damaged in (b"", b"nonsense", data[:-100], data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]):
        with pytest.raises(ValueError, match="damaged"):
            Overview.from_bytes(damaged)
