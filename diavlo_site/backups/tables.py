"""Reading and filling every installed app's tables, whichever the database is."""

import base64
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from django.apps import apps
from django.contrib.sessions.models import Session
from django.db import DEFAULT_DB_ALIAS, connection, connections, models, transaction
from django.db.migrations.recorder import MigrationRecorder

from annotation.jobs.batching import batched
from annotation.jobs.models import Attendance
from diavlo_site.cli import OUR_PACKAGES


class Table:
    def __init__(self, model: type[models.Model]) -> None:
        self.model, self.name = model, model._meta.db_table
        self.member = f"tables/{self.name}.jsonl"
        self.rows = model._base_manager.order_by()
        self.fields: list[Any] = sorted(
            (field for field in model._meta.local_concrete_fields if not field.generated), key=lambda field: field.name
        )
        self._quoted = connection.ops.quote_name(self.name)

    @property
    def holds_data(self) -> bool:
        """A new installation has rows too, which Django and idle workers make."""
        return self.model.__module__.startswith(OUR_PACKAGES) and self.model is not Attendance and self.rows.exists()

    def lines(self) -> Iterator[bytes]:
        if self.model is Session:  # A session's key would sign any reader of the backup in to the live server.
            return
        for row in self.rows.values_list(*(field.attname for field in self.fields)).iterator(chunk_size=200):
            yield json.dumps(row, default=_as_text, separators=(",", ":")).encode() + b"\n"

    def refill(self, lines: Iterable[bytes]) -> int:
        """Return the number of rows. Plain SQL, since saving would renew timestamps and send signals."""
        columns = ", ".join(connection.ops.quote_name(field.column) for field in self.fields)
        insert = f"INSERT INTO {self._quoted} ({columns}) VALUES ({', '.join(['%s'] * len(self.fields))})"
        database, count = connections[DEFAULT_DB_ALIAS], 0
        with connection.cursor() as cursor:
            cursor.execute(f"DELETE FROM {self._quoted}")
            for batch in batched(map(json.loads, lines), 200):
                cursor.executemany(insert, [self._values(row, database) for row in batch])
                count += len(batch)
        return count

    def lock(self) -> None:
        """Keep others from writing until the transaction ends. On SQLite every transaction does."""
        if connection.vendor == "postgresql":
            with connection.cursor() as cursor:
                cursor.execute(f"LOCK TABLE {self._quoted} IN EXCLUSIVE MODE")

    def last_id(self) -> int:
        """The highest id ever given. JSON fields and links may still hold those of deleted rows."""
        if not (field := self.model._meta.auto_field):
            return 0
        with connection.cursor() as cursor:
            if connection.vendor == "postgresql":
                cursor.execute(
                    "SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, %s))", [self.name, field.column]
                )
            else:
                cursor.execute("SELECT MAX(seq) FROM sqlite_sequence WHERE name = %s", [self.name])
            return cursor.fetchone()[0] or 0

    def count_on_from(self, last_id: int) -> None:
        if not (field := self.model._meta.auto_field):
            return
        last_id = max(last_id, self.rows.aggregate(last=models.Max("pk", default=0))["last"])
        with connection.cursor() as cursor:
            if connection.vendor == "postgresql":
                sql = "SELECT setval(pg_get_serial_sequence(%s, %s), %s, %s)"
                cursor.execute(sql, [self.name, field.column, max(last_id, 1), last_id > 0])
            else:
                cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [self.name])
                cursor.execute("INSERT INTO sqlite_sequence VALUES (%s, %s)", [self.name, last_id])

    def _values(self, row: list[Any], database: Any) -> list[Any]:
        pairs = zip(self.fields, row, strict=True)
        return [field.get_db_prep_save(field.to_python(value), database) for field, value in pairs]


def all_tables() -> list[Table]:
    found = apps.get_models(include_auto_created=True)
    return [Table(model) for model in found if model._meta.managed and not model._meta.proxy]


def schema() -> dict[str, Any]:
    return {
        "migrations": sorted(f"{app}.{name}" for app, name in MigrationRecorder(connection).applied_migrations()),
        "columns": {table.name: [field.column for field in table.fields] for table in all_tables()},
    }


@contextmanager
def one_moment() -> Iterator[None]:
    """Every read sees the same state, and nobody's writes have to wait."""
    if connection.vendor == "postgresql":
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield
        return
    # Django's transactions take SQLite's write lock.
    with connection.cursor() as cursor:
        cursor.execute("BEGIN DEFERRED")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def _as_text(value: Any) -> str:
    """In the forms that fields' `to_python` reads, with times to the microsecond."""
    return base64.b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)
