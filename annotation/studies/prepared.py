"""Queries that Django compiles once. Under a crowd, compiling them would take most of the processor."""

from collections.abc import Callable
from copy import copy
from datetime import datetime
from functools import lru_cache, wraps
from itertools import count, islice
from typing import Any, NamedTuple, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import QuerySet
from django.db.models.expressions import RawSQL

Row = TypeVar("Row")


class _Slot(NamedTuple):
    place: int


def _placeholder(slots: list[Any]) -> RawSQL:
    return RawSQL(", ".join(["%s"] * len(slots)), slots)


def prepared(build: Callable[..., QuerySet[Any, Row]]) -> Callable[..., list[Row]]:
    """Make a function that builds a query return its rows instead.

    Positional arguments are ids, texts, times or lists of ids. The function sees placeholders, which it can only
    put in filters. It sees keyword arguments as they are, and is compiled for each of their values.
    """

    @lru_cache(maxsize=32)
    def compiled(lengths: tuple[int, ...], **shape: Any) -> tuple[QuerySet[Any, Row], Any, str, Any]:
        slots = map(_Slot, count())
        # SQL has no empty list, so Django must see one in order to leave its filter out.
        placeholders: list[Any] = [_placeholder(list(islice(slots, n))) if n else [] for n in lengths]
        queryset = build(*placeholders, **shape)
        compiler = queryset.query.clone().get_compiler(DEFAULT_DB_ALIAS, elide_empty=False)
        sql, parameters = compiler.as_sql()
        return queryset, compiler, sql, parameters

    @wraps(build)
    def rows(*arguments: Any, **shape: Any) -> list[Row]:
        lists = [each if isinstance(each, list) else [each] for each in arguments]
        template, compiler, sql, parameters = compiled(tuple(map(len, lists)), **shape)
        compiler, queryset = copy(compiler), template.all()
        compiler.connection = connections[DEFAULT_DB_ALIAS]
        adapt_time = compiler.connection.ops.adapt_datetimefield_value
        values = [adapt_time(value) if isinstance(value, datetime) else value for each in lists for value in each]
        compiler.as_sql = lambda: (sql, [values[p.place] if isinstance(p, _Slot) else p for p in parameters])
        # Django still runs it, and turns the rows into objects.
        queryset.query.get_compiler = lambda *_, **__: compiler  # type: ignore[method-assign]
        return list(queryset)

    return rows
