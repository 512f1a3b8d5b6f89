"""Gives freed memory back between a rebuild's stages. Otherwise glibc keeps what threads have freed."""

import ctypes
import sys

_trim = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None


def give_back() -> None:
    if _trim:
        _trim(0)
