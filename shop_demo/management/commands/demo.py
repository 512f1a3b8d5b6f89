"""What `make demo` runs."""

import signal
import subprocess
import sys
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.contrib.staticfiles.handlers import StaticFilesHandler
from django.core.management import BaseCommand, CommandError, call_command
from django.core.servers.basehttp import ThreadedWSGIServer, WSGIRequestHandler
from django.core.wsgi import get_wsgi_application

from shop_demo import state

HOST = "127.0.0.1"


class Command(BaseCommand):
    help = "Fill the demo shop and serve it on this machine."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument("--orders", type=Path, help="a file of real orders, instead of simulated ones")

    def handle(self, *args: Any, port: int, orders: Path | None, **options: Any) -> None:
        if not settings.LOCAL_DEMO:
            raise CommandError("This makes an admin account and prints its password. Use `make demo`, or LOCAL_DEMO=1.")
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the worker is stopped too
        # The port is taken first, so that a busy one is reported before the wait.
        with _listen(port) as server, suppress(KeyboardInterrupt):
            call_command("demo_fill", orders=orders)
            server.set_app(StaticFilesHandler(get_wsgi_application()))
            address, password = f"http://{HOST}:{server.server_port}/", _make_admin()
            with _worker():
                self.stdout.write(f"\nShop:   {address}\nAdmin:  {address}admin/  (user admin, password {password})")
                self.stdout.write("Stop it with Ctrl-C.")
                self.stdout.flush()
                server.serve_forever()


def _listen(port: int) -> ThreadedWSGIServer:
    try:
        return ThreadedWSGIServer((HOST, port), WSGIRequestHandler)
    except (OSError, OverflowError) as error:
        raise CommandError(f"Cannot listen on port {port} ({error}). Try another: make demo PORT=8001") from error


def _make_admin() -> str:
    password = state.secret("admin-password", 6)
    admin, _ = User.objects.get_or_create(username="admin", is_staff=True, is_superuser=True)
    if not admin.check_password(password):
        admin.set_password(password)
        admin.save()
    return password


@contextmanager
def _worker() -> Iterator[None]:
    """Run a Celery worker and its schedule beside the shop, if there is a broker."""
    if not settings.CELERY_BROKER_URL:
        yield
        return
    options = ["--beat", "--schedule", str(state.FOLDER / "schedule"), "--concurrency", "2", "--loglevel", "INFO"]
    with subprocess.Popen([sys.executable, "-m", "celery", "--quiet", "-A", "shop_demo", "worker", *options]) as worker:
        try:
            yield
        finally:
            worker.terminate()
