"""What the app adds to a web process that starts, and how long its kernels take to compile on first use."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from tempfile import TemporaryDirectory

from benchmarks.races import Row

START = """
import sys, time; began = time.perf_counter()
import django, tests.settings as project
if sys.argv[1] == "without":
    project.INSTALLED_APPS.remove("cfrecommend")
django.setup()
import django.core.wsgi, django.urls
if sys.argv[1] == "with":
    import cfrecommend.urls, cfrecommend.templatetags.cfrecommend
seconds, kibibytes = time.perf_counter() - began, open("/proc/self/status").read().partition("VmRSS:")[2].split()[0]
print([seconds, int(kibibytes) * 1024 / 1e9])
"""
REBUILD = """
import time, django; django.setup()
from cfrecommend.building.rebuild import rebuild
began = time.perf_counter(); rebuild(learn=True); print(time.perf_counter() - began)
"""


def measure(name: str) -> Iterator[Row]:
    """On the filled project that is open, whose input has this name."""
    ours, theirs = (min(_output(START, side) for _ in range(5)) for side in ("with", "without"))
    yield "a web process's start", "the tests' shop", ours[0], "without the app", theirs[0]
    yield "a web process, GB", "the tests' shop", ours[1], "without the app", theirs[1]
    with TemporaryDirectory() as cache:
        first, again = (_output(REBUILD, NUMBA_CACHE_DIR=cache) for _ in range(2))
    yield "a rebuild that compiles", name, first, "the same, compiled", again


def _output(program: str, *arguments: str, **env: str):
    return json.loads(subprocess.check_output([sys.executable, "-c", program, *arguments], env=os.environ | env))
