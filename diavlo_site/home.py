"""The folder that holds an installation's data."""

import secrets
from pathlib import Path

from filelock import FileLock


def prepare_home(path: Path) -> Path:
    home = path.expanduser().resolve()
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    return home


def stored_secret(home: Path) -> str:
    """Return the installation's secret key, making it on first use."""
    path = home / "secret_key"
    with FileLock(home / "secret_key.lock"):
        path.touch(mode=0o600)
        if not path.read_text():
            path.write_text(secrets.token_urlsafe(50))
        return path.read_text()
