"""Rows that have no column to hide them by wait in a temporary table, from which one statement puts them in place."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from django.db import connection, models

from annotation.jobs.batching import batched


@dataclass(frozen=True)
class HoldingTable:
    """Only its own connection sees it, so `hold` and `put_in_place` must run in one thread."""

    model: type[models.Model]
    key: Sequence[str]
    updated: Sequence[str]
    """What changes in a row that has this key already."""

    def hold(self, rows: Iterable[models.Model]) -> None:
        fields = self._fields
        with connection.cursor() as cursor:
            cursor.execute(f"DROP TABLE IF EXISTS {self._name}")
            cursor.execute(f"CREATE TEMPORARY TABLE {self._name} AS SELECT {_listed(fields)} FROM {self._real} LIMIT 0")
            for batch in batched(rows):
                cursor.executemany(
                    f"INSERT INTO {self._name} VALUES ({', '.join(['%s'] * len(fields))})",
                    [[each.get_db_prep_save(each.pre_save(row, True), cursor.db) for each in fields] for row in batch],
                )

    def put_in_place(self, **same_for_all: Any) -> None:
        fields = self._fields
        chosen = ", ".join("%s" if each.name in same_for_all else _column(each) for each in fields)
        values = [
            each.get_db_prep_save(same_for_all[each.name], connection) for each in fields if each.name in same_for_all
        ]
        key = _listed(each for each in fields if each.name in self.key)
        changes = ", ".join(
            f"{_column(each)} = excluded.{_column(each)}" for each in fields if each.name in self.updated
        )
        with connection.cursor() as cursor:
            # Without a WHERE, SQLite would read the ON as a join's.
            cursor.execute(
                f"INSERT INTO {self._real} ({_listed(fields)}) SELECT {chosen} FROM {self._name} WHERE true "
                f"ON CONFLICT ({key}) DO UPDATE SET {changes}",
                values,
            )
            cursor.execute(f"DROP TABLE {self._name}")

    @property
    def _fields(self) -> list[models.Field]:
        return [each for each in self.model._meta.fields if not each.primary_key or each.name in self.key]

    @property
    def _real(self) -> str:
        return self.model._meta.db_table

    @property
    def _name(self) -> str:
        return f"held_{self._real}"


def _column(field: models.Field) -> str:
    return f'"{field.column}"'


def _listed(fields: Iterable[models.Field]) -> str:
    return ", ".join(map(_column, fields))
