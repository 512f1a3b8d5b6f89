"""The folder that holds what one copy of the demo writes: its database, files and secrets."""

import os
import secrets
from pathlib import Path

FOLDER = Path(os.environ.get("DEMO_DIR") or Path(__file__).parent.parent / ".demo").resolve()
FOLDER.mkdir(mode=0o700, parents=True, exist_ok=True)


def secret(name: str, size: int) -> str:
    """A random value of `size` bytes, made on first use and then kept, so that no secret is in the source."""
    path = FOLDER / name
    if not path.exists():
        path.touch(mode=0o600)
        path.write_text(secrets.token_hex(size))
    return path.read_text()
