import pytest

from cfrecommend.serving import snapshot


def of(recommendations):
    return [each.product for each in recommendations]


def codes(recommendations):
    return [each.reason.code for each in recommendations]


@pytest.fixture
def no_polls(monkeypatch):
    monkeypatch.setattr(snapshot, "POLL_SECONDS", 3600)
