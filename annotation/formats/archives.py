"""Zip archives. Members are read one by one, and never unpacked under their own paths."""

import shutil
import zlib
from collections.abc import Iterable, Iterator
from io import BytesIO
from pathlib import Path, PurePosixPath
from tempfile import mkdtemp
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from annotation.formats.faults import BadFile, BadValue, Place, shown
from annotation.formats.folders import Folder, leaves_folder
from annotation.formats.photos import MAX_PHOTO_BYTES, TOO_MANY_BYTES
from annotation.formats.records import unreadable

DATA_SUFFIXES = {".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".xlsx", ".xlsm", ".parquet"}
MAX_MEMBERS = 500_000
MAX_UNPACKED_BYTES = 50_000_000_000
MAX_EXPANSION = 100
ALWAYS_SMALL_BYTES = 200_000_000
MAX_DATA_FILES = 1000

_DAMAGE = (BadZipFile, zlib.error, EOFError, NotImplementedError, OSError, ValueError)
_UTF8_NAME_FLAG, _ENCRYPTED_FLAG = 0x800, 0x1


class Archive(Folder):
    def __init__(self, path: Path) -> None:
        super().__init__(path, confined=True)
        try:
            self._zip = ZipFile(path)
        except (FileNotFoundError, PermissionError) as error:
            raise unreadable(path, error) from None
        except _DAMAGE:
            raise BadFile(Place(path.name), "This is not a readable zip archive or workbook. Is it complete?") from None
        if objection := _objection(self._zip):
            self.close()
            raise BadFile(Place(path.name), objection)
        members = ((_name_of(member), member) for member in self._zip.infolist() if not member.is_dir())
        self._members = {name: member for name, member in members if not _is_clutter(name)}

    def close(self) -> None:
        self._zip.close()

    def read(self, path: str) -> bytes:
        member = self._members[path]
        if member.file_size > MAX_PHOTO_BYTES:
            raise BadValue(TOO_MANY_BYTES)
        try:
            with self._zip.open(member) as file:
                return file.read(member.file_size + 1)
        except _DAMAGE as error:
            raise BadValue(f"is damaged in its archive ({error})") from error

    def unpack_data_files(self, scratch: Path) -> Iterator[Path]:
        """Unpack the tables and JSON files near the top, each into a folder of its own."""
        paths = [path for path in map(PurePosixPath, sorted(self._members)) if path.suffix.lower() in DATA_SUFFIXES]
        paths = [path for path in paths if len(path.parts) <= 3]
        if len(paths) > MAX_DATA_FILES:
            message = (
                f"The archive has over {MAX_DATA_FILES:,} data files. If it is there for its photos, give it as such."
            )
            raise BadFile(Place(self.root.name), message)
        for path in paths:
            target = Path(mkdtemp(dir=scratch)) / path.name
            try:
                with self._zip.open(self._members[str(path)]) as source, target.open("wb") as file:
                    shutil.copyfileobj(source, file)
            except _DAMAGE as error:
                raise BadFile(Place(self.root.name), f"{shown(str(path))} cannot be unpacked ({error}).") from error
            yield target

    def _holds(self, path: str) -> bool:
        return path in self._members

    def _paths(self) -> Iterable[str]:
        return self._members


def is_archive(path: Path) -> bool:
    return path.suffix.lower() == ".zip"


def _objection(archive: ZipFile) -> str:
    """Say why an archive is refused, going by its directory alone."""
    members = archive.infolist()
    unpacked = sum(member.file_size for member in members)
    packed = Path(archive.filename or "").stat().st_size
    if len(members) > MAX_MEMBERS:
        return f"The archive has {len(members):,} files; the limit is {MAX_MEMBERS:,}."
    if unpacked > min(MAX_UNPACKED_BYTES, max(ALWAYS_SMALL_BYTES, MAX_EXPANSION * packed)):
        return (
            f"The archive unpacks to {unpacked / 10**6:,.0f} MB; the limit is {MAX_EXPANSION} times its own size, "
            f"and {MAX_UNPACKED_BYTES // 10**9} GB."
        )
    for member in members:
        if leaves_folder(member.filename):
            return f"The path {shown(member.filename)} leaves the archive's folder."
        if member.flag_bits & _ENCRYPTED_FLAG:
            return "The archive has a password. Pack it without one."
        if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            return "The archive uses an unusual compression. Pack it with Deflate, the usual one."
    return ""


def zip_chunks(members: Iterable[tuple[str, Iterable[bytes]]]) -> Iterator[bytes]:
    """Yield an archive as it is made. The same members always give the same bytes."""
    pipe = _Pipe()
    with ZipFile(pipe, "w") as archive:
        for name, chunks in members:
            member, is_data = ZipInfo(name), PurePosixPath(name).suffix in DATA_SUFFIXES
            member.compress_type, member.external_attr = ZIP_DEFLATED if is_data else ZIP_STORED, 0o644 << 16
            with archive.open(member, "w", force_zip64=is_data) as file:
                for chunk in chunks:
                    file.write(chunk)
                    yield pipe.drain()
    yield pipe.drain()


class _Pipe(BytesIO):
    def tell(self) -> int:
        raise OSError  # So that ZipFile never seeks back.

    def drain(self) -> bytes:
        content = self.getvalue()
        self.seek(0)
        self.truncate()
        return content


def _name_of(member: ZipInfo) -> str:
    # macOS writes UTF-8 names without the flag that says so.
    name = (
        member.filename
        if member.flag_bits & _UTF8_NAME_FLAG
        else member.orig_filename.encode("cp437").decode(errors="replace")
    )
    return str(PurePosixPath(name.replace("\\", "/")))


def _is_clutter(name: str) -> bool:
    return any(part.startswith((".", "__MACOSX", "~$")) for part in name.split("/"))
