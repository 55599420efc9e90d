"""The folder that holds an installation's data."""

import secrets
from contextlib import suppress
from pathlib import Path

from filelock import FileLock


def prepare_home(path: Path) -> Path:
    home = path.expanduser().resolve()
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    return home


def private_file(path: Path) -> Path:
    """Make it for its owner alone, since a home that the user made may be open to all."""
    with suppress(FileExistsError):
        path.touch(mode=0o600, exist_ok=False)
    return path


def stored_secret(home: Path) -> str:
    """Return the installation's secret key, making it on first use."""
    path = private_file(home / "secret_key")
    with FileLock(home / "secret_key.lock"):
        if not path.read_text():
            path.write_text(secrets.token_urlsafe(50))
        return path.read_text()
