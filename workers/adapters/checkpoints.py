"""Finding a model's files, and naming their exact version."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from annotation.jobs.errors import JobError


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Turn whatever stops a model from loading into an error that ends the job."""
    try:
        yield
    except JobError:
        raise
    except Exception as error:
        raise JobError(f"The model {name} could not be loaded. {' '.join(str(error).split())[:600]}") from error


def revision_of(name: str) -> str:
    """Return a hub model's commit, or a digest of a local folder's file names, sizes and times."""
    folder = Path(name)
    if folder.is_dir():
        files = sorted(path for path in folder.iterdir() if path.is_file())
        listing = [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files]
        return "local-" + hashlib.sha256(repr(listing).encode()).hexdigest()[:32]
    if name.startswith((".", "/", "~")):
        raise JobError(f"The worker finds no folder {name}.")
    from huggingface_hub import hf_hub_download

    with loading(name):
        # The cache names each snapshot's folder after its commit.
        return Path(hf_hub_download(name, "config.json")).parent.name
