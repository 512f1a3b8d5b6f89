"""Named arrays to bytes and back, with checksums and without pickle."""

import io
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any
from zipfile import BadZipFile

import numpy as np

from cfrecommend.engine.events import Array


def dump(**arrays: Any) -> bytes:
    file = io.BytesIO()
    np.savez(file, **arrays)
    return file.getvalue()


@contextmanager
def load(data: bytes) -> Iterator[Mapping[str, Array]]:
    """The arrays. Damage, or a name that is missing from them, raises ValueError."""
    try:
        with np.lib.npyio.NpzFile(io.BytesIO(data), allow_pickle=False) as arrays:
            yield arrays
    except (BadZipFile, EOFError, KeyError, OSError, RuntimeError) as error:
        raise ValueError("This part of the build is damaged, or is from another version. Rebuild it.") from error
