"""Finding the photo that a record names, in folders and zip archives."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Generic, NamedTuple, TypeVar
from unicodedata import normalize

from annotation.formats.faults import BadValue, shown
from annotation.formats.photos import MAX_PHOTO_BYTES, SUFFIXES, TOO_MANY_BYTES

NOT_FOUND = "is not found"
MAX_DEPTH = 6
MAX_FILES_SEARCHED = 1_000_000

Value = TypeVar("Value")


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


class NameIndex(Generic[Value]):
    """Values by path. A search is quick even where thousands of photos share a name, each in a folder of its own."""

    def __init__(self, entries: Iterable[tuple[Name, Value]]) -> None:
        self._by_stem: dict[str, list[tuple[Name, Value]]] = defaultdict(list)
        self._by_next_folder: dict[tuple[str, ...], dict[str, list[tuple[Name, Value]]]] = {}
        for name, value in entries:
            self._by_stem[name.stem].append((name, value))

    def with_stem(self, stem: str) -> list[tuple[Name, Value]]:
        return self._by_stem.get(stem, [])

    def ending_alike(self, wanted: Name) -> list[list[tuple[Name, Value]]]:
        """The paths that end with this one, or that it ends with, by how many folders they share with it."""
        by_depth, entries, ending = [], self.with_stem(wanted.stem), [wanted.stem]
        for depth, folder in enumerate(reversed(wanted.folders)):
            if (groups := self._by_next_folder.get(tuple(ending))) is None:
                groups = self._by_next_folder[tuple(ending)] = defaultdict(list)
                for name, value in entries:
                    groups[name.folders[-depth - 1] if depth < len(name.folders) else ""].append((name, value))
            by_depth.append(groups.get("", []))
            if not (entries := groups.get(folder, [])):
                break
            ending.append(folder)
        return [*by_depth, entries]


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
        wanted, best = Name.of(path), list[str]()
        for entries in reversed(self._index.ending_alike(wanted)):
            best = best or sorted(found for name, found in entries if wanted.suffix in ("", name.suffix))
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
    def _index(self) -> NameIndex[str]:
        named = ((Name.of(path), path) for path in self._paths())
        # SEED-Bench's photos have no extension; a note that shares a photo's stem is no rival to it.
        return NameIndex((name, path) for name, path in named if name.suffix or "." not in name.stem)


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
