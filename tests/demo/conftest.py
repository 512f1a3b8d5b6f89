"""Runs the demo shop as people do: in a process of its own, with its own settings and an empty folder."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from urllib.request import Request, urlopen

from tests.conftest import ROOT

collect_ignore = ["pages"]  # these need the demo's settings, so test_running.py runs them in a process


def environment(folder, **variables):
    ours = ("DATABASE_URL", "CELERY_BROKER_URL", "DJANGO_SETTINGS_MODULE", "LOCAL_DEMO")
    return (
        {name: value for name, value in os.environ.items() if name not in ours} | {"DEMO_DIR": str(folder)} | variables
    )


def python(folder, *args, **variables):
    command, env = [sys.executable, *map(str, args)], environment(folder, **variables)
    return subprocess.run(command, env=env, cwd=ROOT, capture_output=True, text=True, timeout=600)


@dataclass(frozen=True)
class Shop:
    address: str
    password: str

    def page(self, path):
        with urlopen(Request(self.address + path, headers={"User-Agent": "Mozilla/5.0"})) as response:
            return response.read().decode()


@contextmanager
def serving(folder, *args, **variables):
    command = [sys.executable, "manage.py", "demo", "--port", "0", *map(str, args)]
    env = environment(folder, LOCAL_DEMO="1", **variables)
    with subprocess.Popen(command, env=env, cwd=ROOT, stdout=subprocess.PIPE, text=True) as process:
        try:
            banners = (re.search(r"(http://127\.0\.0\.1:\d+)/admin/.* password (\w+)", line) for line in process.stdout)
            yield Shop(*next(filter(None, banners)).groups())
        finally:
            process.terminate()
