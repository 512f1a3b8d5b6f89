"""Ends our queries when the database keeps them waiting.

Time-outs in SQL would cost each widget a round trip, stay behind on the shop's connection, and do nothing about a
frozen server. So one thread watches the clock, and a query that ends in time pays for a dictionary entry.
"""

import os
import socket
import sqlite3
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from typing import Any

from django.db import DEFAULT_DB_ALIAS, Error, InterfaceError, OperationalError, router

from cfrecommend import catalog

PATIENCE = 2  # seconds that one query, or one attempt to connect, may take
HURRIED = 0.2  # the same, soon after a stall, so that a page with five widgets does not wait five times
HURRY_FOR = 5
UNQUEUED = 5  # in place of PATIENCE on SQLite, where a writer may be passed over by others that are merely busy
TICK = 0.05

_MYSQL_STALLS = {1205, 1213, 1317, 1969}  # lock time-out, deadlock, killed query, statement time-out


class Stalled(OperationalError):
    """The database was locked, slow or out of reach, so a later attempt may work."""

    in_doubt = False  # the connection broke, and the last statement may yet have taken effect


class _State:
    """What the threads of one process share."""

    def __init__(self) -> None:
        self.watches: dict[Any, Watch] = {}
        self.started = threading.Lock()  # taken for good by whoever starts the watching thread
        self.hurry_until = 0.0
        self.frozen = False


state = _State()
os.register_at_fork(after_in_child=lambda: _State.__init__(state))


class Watch:
    """Bounds each query on our connection, and turns those that stall into `Stalled`."""

    def __init__(self, connection: Any, patience: float | None = None) -> None:
        self.connection = connection
        self.lock = threading.Lock()  # held while we interrupt, so that we never hit the shop's next query
        self.began = time.monotonic()
        self.patience = patience or (HURRIED if self.began < state.hurry_until else PATIENCE)
        self.deadline = self.began + PATIENCE
        self.queried = False
        self.busy_timeout: int | None = None
        self.mysql_line: tuple[int, int] | None = None  # the socket, and the server's id for the connection

    def __enter__(self) -> None:
        connection = self.connection
        if state.watches.setdefault(connection, self) is not self:
            return
        connection.execute_wrappers.append(self._execute)
        if connection.vendor == "sqlite":
            return  # a busy time-out bounds the wait
        if state.started.acquire(blocking=False):
            _start(_watch)
        self._note_line()
        if connection.connection is None and _is_separate(connection):
            connection.settings_dict["OPTIONS"].setdefault("connect_timeout", PATIENCE)
            if state.frozen:
                connection.connect = _refuse

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        outermost = state.watches[self.connection] is self
        try:
            if isinstance(error, OperationalError | InterfaceError) and not isinstance(error, Stalled):
                state.watches[self.connection]._diagnose(error)
        finally:
            if outermost:
                self._release()

    def _execute(self, execute: Callable[..., Any], *statement: Any) -> Any:
        with self.lock:
            self.deadline, self.queried = time.monotonic() + self.patience, True
            self._note_line()
        if self.connection.vendor == "sqlite" and self.busy_timeout is None:
            self._shorten_wait(statement[0])
        try:
            return execute(*statement)
        finally:
            self.deadline = time.monotonic() + max(self.patience, PATIENCE)  # for the commit, which passes us by

    def _shorten_wait(self, sql: str) -> None:
        """The shop may give its own writes a long time-out. Reads seldom wait, so most are spared the cost of this."""
        if self.patience == HURRIED or not sql.lstrip().startswith("SELECT"):
            driver = self.connection.connection
            (usual,) = driver.execute("PRAGMA busy_timeout").fetchone()
            seconds = HURRIED if self.patience == HURRIED else max(self.patience, UNQUEUED)
            driver.execute(f"PRAGMA busy_timeout = {min(usual, seconds * 1000):.0f}")
            self.busy_timeout = usual

    def _note_line(self) -> None:
        """mysqlclient will not tell another thread while a query runs."""
        if self.connection.vendor == "mysql" and (driver := self.connection.connection) is not None and driver.open:
            self.mysql_line = driver.fileno(), driver.thread_id()

    def _release(self) -> None:
        connection = self.connection
        with self.lock:
            del state.watches[connection]
        connection.execute_wrappers.remove(self._execute)
        if vars(connection).get("connect") is _refuse:
            del connection.connect
        if self.busy_timeout is not None and connection.connection is not None:
            connection.connection.execute(f"PRAGMA busy_timeout = {self.busy_timeout:d}")

    def _diagnose(self, error: Error) -> None:
        """Raise `Stalled` if that is what `error` means, and prepare for the next attempt."""
        connection, cause = self.connection, error.__cause__
        slow = time.monotonic() - self.began > PATIENCE * 0.9
        # A transaction that failed answers no query, and keeps nothing if its connection has broken.
        lost = not connection.in_atomic_block and (connection.connection is None or not connection.is_usable())
        if connection.vendor == "sqlite":
            locked = getattr(cause, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY
        else:
            locked = connection.vendor == "postgresql" or bool(_MYSQL_STALLS.intersection(error.args))
        if not (lost or locked):
            return
        if slow and self.patience == PATIENCE:
            state.hurry_until = time.monotonic() + HURRY_FOR
        if lost:
            connection.close()  # a worker outside any request would otherwise keep it for ever
        if lost and slow and _is_separate(connection) and not state.frozen:
            state.frozen = True
            _start(_await_thaw, connection)
        stalled = Stalled(*error.args)
        stalled.in_doubt = lost and self.queried
        raise stalled from error

    def interrupt(self) -> None:
        """Cancel the running query, if any. If a database of our own does not even answer that, hang up on it."""
        with self.lock, suppress(OSError, self.connection.Database.Error):
            if state.watches.get(self.connection) is not self or time.monotonic() < self.deadline:
                return
            self.deadline = time.monotonic() + PATIENCE
            if (driver := self.connection.connection) is None:
                return
            line, number = self.mysql_line or (None, None)
            answered = threading.Event()
            asking = _start(_cancel, self.connection, number, answered)
            # The shop's own connection is not ours to break, and a late cancellation could hit its next query.
            asking.join(PATIENCE / 2 if _is_separate(self.connection) else None)
            if not answered.is_set() and _is_separate(self.connection):
                with socket.fromfd(line or driver.fileno(), socket.AF_INET, socket.SOCK_STREAM) as duplicate:
                    duplicate.shutdown(socket.SHUT_RDWR)


def _watch() -> None:
    while True:
        time.sleep(TICK)
        for watch in list(state.watches.values()):
            if watch.deadline < time.monotonic() and watch.connection.vendor != "sqlite" and not watch.lock.locked():
                _start(watch.interrupt)


def _cancel(connection: Any, mysql_id: int | None, answered: threading.Event) -> None:
    driver = connection.connection
    with suppress(Error, connection.Database.Error):
        if connection.vendor == "mysql":
            with closing(connection.copy()) as other, other.cursor() as cursor:
                cursor.execute(f"KILL QUERY {mysql_id}")
        elif driver is not None:
            getattr(driver, "cancel_safe", driver.cancel)()  # psycopg 3's older call holds the GIL while it waits
        answered.set()


def _await_thaw(connection: Any) -> None:
    """Wait for a frozen database, so that no request has to. One that refuses at once costs them nothing."""
    while state.frozen:
        began = time.monotonic()
        with suppress(Error), closing(connection.copy()) as other:
            other.ensure_connection()
            break
        state.frozen = time.monotonic() - began > PATIENCE / 2
    state.frozen = False


def _refuse() -> None:
    raise OperationalError("The database is not answering.")


def _is_separate(connection: Any) -> bool:
    return connection.alias not in (DEFAULT_DB_ALIAS, router.db_for_write(catalog.model()))


def _start(work: Callable[..., None], *arguments: Any) -> threading.Thread:
    thread = threading.Thread(target=work, args=arguments, name="cfrecommend-watchdog", daemon=True)
    thread.start()
    return thread
