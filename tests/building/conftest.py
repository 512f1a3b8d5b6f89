import pytest

from cfrecommend.building import blocks
from cfrecommend.store import live
from tests.building.shop import stock


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(blocks, "SIZE", 4)


@pytest.fixture
def shop(transactional_db):
    """Products with a history that other connections and processes can see."""
    yield stock()
    live.changed.send(None)
