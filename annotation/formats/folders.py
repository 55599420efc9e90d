"""Finding the photo that a record names, in folders and zip archives."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from unicodedata import normalize

from annotation.formats.faults import BadValue, shown
from annotation.formats.photos import MAX_PHOTO_BYTES, SUFFIXES, TOO_MANY_BYTES

NOT_FOUND = "is not found"
MAX_DEPTH = 6
MAX_FILES_SEARCHED = 1_000_000


class Name(NamedTuple):
    """A path in the form in which paths are compared: one slash, one letter case, one Unicode form."""

    folders: tuple[str, ...]
    stem: str
    suffix: str

    @classmethod
    def of(cls, path: str) -> "Name":
        *folders, last = normalize("NFC", path).casefold().replace("\\", "/").split("/")
        stem, dot, suffix = last.rpartition(".")
        if dot + suffix not in SUFFIXES:
            stem, dot, suffix = last, "", ""
        return cls(tuple(folder for folder in folders if folder not in ("", ".")), stem, dot + suffix)

    def shared_folders(self, other: "Name") -> int | None:
        """Count the folders in common if one path ends with the other; else return None."""
        depth = min(len(self.folders), len(other.folders))
        if self.stem != other.stem or (depth and self.folders[-depth:] != other.folders[-depth:]):
            return None
        return depth


class Folder:
    """Photos under a directory. A `confined` one, as an upload is, gives out nothing from outside itself."""

    def __init__(self, root: Path, *, confined: bool = False) -> None:
        self.root, self.confined = root, confined

    def find(self, path: str) -> str | None:
        """Return the path itself, or else the one file whose path ends as it does."""
        path = path.replace("\\", "/")
        if self.confined and leaves_folder(path):
            raise BadValue(f"{shown(path)} leaves the upload's folder; give a path inside it")
        if self._holds(path):
            return path
        wanted, matches = Name.of(path), defaultdict(list)
        for name, found in self._by_stem.get(wanted.stem, ()):
            depth = wanted.shared_folders(name)
            if depth is not None and wanted.suffix in ("", name.suffix):
                matches[depth].append(found)
        best = sorted(matches[max(matches)]) if matches else []
        if len(best) > 1:
            raise BadValue(f"{shown(path)} could be {shown(best[0])} or {shown(best[1])}; give more of its path")
        return best[0] if best else None

    def read(self, path: str) -> bytes:
        try:
            if (self.root / path).stat().st_size > MAX_PHOTO_BYTES:
                raise BadValue(TOO_MANY_BYTES)
            return (self.root / path).read_bytes()
        except OSError as error:
            raise BadValue(f"cannot be read ({error.strerror})") from error

    def _holds(self, path: str) -> bool:
        return os.path.isfile(self.root / path)  # noqa: PTH113  # Unlike Path's, it takes any name without raising.

    def _paths(self) -> Iterable[str]:
        count = 0
        for folder, folders, files in os.walk(self.root, followlinks=True):
            inside = Path(folder).relative_to(self.root)
            folders[:] = [name for name in folders if not name.startswith(".") and len(inside.parts) < MAX_DEPTH]
            prefix = f"{inside.as_posix()}/" if inside.parts else ""
            yield from (prefix + name for name in files)
            if (count := count + len(files) + 1) > MAX_FILES_SEARCHED:
                return

    @cached_property
    def _by_stem(self) -> dict[str, list[tuple[Name, str]]]:
        index = defaultdict(list)
        for path in self._paths():
            name = Name.of(path)
            # SEED-Bench's photos have no extension; a note that shares a photo's stem is no rival to it.
            if name.suffix or "." not in name.stem:
                index[name.stem].append((name, path))
        return index


class Located(NamedTuple):
    folder: Folder
    path: str

    def read(self) -> bytes:
        return self.folder.read(self.path)


def locate(names: Sequence[str], folders: Sequence[Folder]) -> tuple[str, Located]:
    """Return the first of a photo's possible names that is found, and where."""
    for name in names:
        for folder in folders:
            if (path := folder.find(name)) is not None:
                return name, Located(folder, path)
    if re.match(r"https?://", names[0], re.IGNORECASE):
        raise BadValue(f"{shown(names[0])} is a web address; download the photo and give its path")
    others = ", nor under another of COCO's names" if len(names) > 1 else ""
    raise BadValue(f"{shown(names[0])} {NOT_FOUND}{others}")


def leaves_folder(path: str) -> bool:
    parts = PurePosixPath(path.replace("\\", "/"))
    return parts.is_absolute() or ".." in parts.parts or bool(re.match(r"[A-Za-z]:", path))
