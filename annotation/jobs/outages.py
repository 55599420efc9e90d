"""Telling the troubles of the machines from those of the work. No step is to blame for these, and they pass."""

import errno
import sqlite3

import botocore.exceptions
from django import db

DISK_FULL = "The disk is full."
DATABASE_GONE = "The database cannot be reached."
DATABASE_BUSY = "The database is busy."
STORAGE_GONE = "The S3 storage cannot be reached."

_SQLITE = {
    sqlite3.SQLITE_FULL: DISK_FULL,
    sqlite3.SQLITE_IOERR_SHMSIZE: DISK_FULL,
    sqlite3.SQLITE_IOERR_WRITE: "The disk cannot be written.",
    sqlite3.SQLITE_BUSY: DATABASE_BUSY,
}
# By the start of an SQLSTATE. A connection that breaks has none, and counts as class 08.
_POSTGRESQL = {"08": DATABASE_GONE, "57P0": DATABASE_GONE, "53100": DISK_FULL, "53300": DATABASE_BUSY}


def outage_behind(error: BaseException | None) -> str:
    """Name the outage that this error shows, or return "" if it shows none."""
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return DISK_FULL
    if isinstance(error, botocore.exceptions.ConnectionError | botocore.exceptions.HTTPClientError):
        return STORAGE_GONE
    if isinstance(error, botocore.exceptions.ClientError):
        return STORAGE_GONE if error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0) >= 500 else ""
    if isinstance(error, db.InterfaceError):
        return DATABASE_GONE
    if not isinstance(error, db.OperationalError):
        return ""
    if isinstance(cause := error.__cause__, sqlite3.Error):
        return _SQLITE.get(cause.sqlite_errorcode, "")
    state = getattr(cause, "sqlstate", None) or "08"
    return next((outage for start, outage in _POSTGRESQL.items() if state.startswith(start)), "")
