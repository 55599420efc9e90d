"""Finding a model's files, and naming their exact version."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from annotation.jobs.errors import JobError

_SETTINGS = {".json", ".txt", ".model", ".jinja", ".py", ".tiktoken"}
_FOR_OTHER_RUNTIMES = {"onnx", "openvino", "coreml", "runs"}


@contextmanager
def loading(name: str, verb: str = "loaded") -> Iterator[None]:
    """Turn whatever stops a model from loading into an error that ends the job."""
    try:
        yield
    except JobError:
        raise
    except Exception as error:
        raise JobError(f"The model {name} could not be {verb}. {' '.join(str(error).split())[:600]}") from error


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


def fetch(name: str, *, cache: Path | None) -> Path:
    """Download what loading a hub model will ask for, and return the folder of its snapshot."""
    from huggingface_hub import list_repo_files, snapshot_download

    with loading(name, "fetched"):
        return Path(snapshot_download(name, cache_dir=cache, allow_patterns=files_to_load(list_repo_files(name))))


def files_to_load(files: Sequence[str]) -> list[str]:
    """Repositories hold their weights in many formats. transformers takes safetensors, or else PyTorch's own."""
    paths = [path for path in map(PurePosixPath, files) if path.parts[0] not in _FOR_OTHER_RUNTIMES]
    converted = {path.parent for path in paths if path.suffix == ".safetensors"}
    return [
        str(path)
        for path in paths
        if path.suffix in {*_SETTINGS, ".safetensors"}
        or (path.match("pytorch_model*.bin") and path.parent not in converted)
    ]
