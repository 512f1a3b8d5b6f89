"""Living beside the shop: in a database of our own, or sharing SQLite's one write lock."""

import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Timer

import pytest
from django.db import transaction
from django.db.utils import ConnectionHandler

from cfrecommend.store import dialect, turns
from tests.building.services import Child


@pytest.mark.system
def test_the_apps_tables_can_have_a_database_of_their_own(spawn, tmp_path):
    child = Child(
        spawn,
        DJANGO_SETTINGS_MODULE="tests.building.split_settings",
        DATABASE_URL=f"sqlite:///{tmp_path}/shop.sqlite3",
        OWN_DATABASE=str(tmp_path / "own.sqlite3"),
    )
    child.ask("prepare")
    build = child.ask("build")
    child.ask("grow")
    assert child.ask("refresh") == []
    assert child.ask("state") == {"live": build, "rows": 312, "stored": [build], "alarms": []}


@pytest.fixture
def sqlite_file(tmp_path, monkeypatch, django_db_blocker):
    """Takes turns on a SQLite file, whatever the tests' own database is."""
    path = tmp_path / "shared.sqlite3"
    handler = ConnectionHandler({"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": path}})
    for module in dialect, transaction:
        monkeypatch.setattr(module, "connections", handler)
    with django_db_blocker.unblock():
        dialect.query("PRAGMA journal_mode = WAL")
        dialect.query("CREATE TABLE cfrecommend_live (id integer)")
        yield path
        handler.close_all()


def test_the_shop_gets_the_lock_however_long_we_go_on_writing(sqlite_file):
    def sell():
        with closing(sqlite3.connect(sqlite_file, isolation_level=None, timeout=5)) as shop:
            shop.execute("INSERT INTO cfrecommend_live VALUES (1)")

    with ThreadPoolExecutor() as pool:
        with turns.turn():
            sale = pool.submit(sell)
        while not sale.done():
            with turns.turn():
                time.sleep(0.05)
    assert sale.exception() is None


def test_we_outwait_a_writer_who_holds_the_lock_past_the_time_out(sqlite_file):
    dialect.query("PRAGMA busy_timeout = 1")
    with closing(sqlite3.connect(sqlite_file, isolation_level=None, check_same_thread=False)) as importer:
        importer.executescript("BEGIN IMMEDIATE; INSERT INTO cfrecommend_live VALUES (1)")
        (later := Timer(0.3, importer.commit)).start()
        with turns.turn():
            assert dialect.query("SELECT id FROM cfrecommend_live") == [(1,)]
        later.join()
