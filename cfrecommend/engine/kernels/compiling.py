"""Compiling loops with numba, and running them on every core."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T")
R = TypeVar("R")

# The cores that this process may use, unless the environment variable NUMBA_NUM_THREADS says otherwise.
THREADS: int = numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]


def compiled(function: F) -> F:
    """Compiles on first use, to code that releases the GIL, and keeps the result on disk where it can."""
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    try:
        return cast(F, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # No folder is writable, as in a read-only container.
        return cast(F, numba.njit(**options)(function))


def in_threads(work: Callable[[T], R], parts: Iterable[T]) -> list[R]:
    """Maps on plain threads which end with the call. OpenMP's would hang a Celery worker that is forked later."""
    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(work, parts))
