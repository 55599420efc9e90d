"""What the editor sends: changes to single items, each naming the versions that it may replace.

A change applies only if the item's stored version is among those, and it then gives the item its own version.
So a repeated request does nothing, and a stale tab cannot overwrite what it has not seen.
"""

import json
import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from rest_framework import serializers

from annotation.graphs.triplets import MAX_LABEL_LENGTH, Triplet, as_box, clean_label

MAX_CHANGES = 1000
MAX_ADDED = 200
NEW_ITEM_PREFIX = "new-"

Value = dict[str, Any]
"""An item's fields. A triplet's may still be empty, and it has a `verdict`."""


class RefusedSave(Exception):
    pass


class Change(NamedTuple):
    item: str
    version: str
    replaces: list[str]
    value: Value | None
    """None removes an added item."""


class Save(NamedTuple):
    changes: list[Change]
    submit: bool = False
    seen: int | None = None
    """The revision of the whole that the page showed, where the whole has one."""


def triplet_in(value: Mapping[str, Any] | None) -> Triplet | None:
    """Return the triplet, if it is complete."""
    if not value or not all(value.get(field) for field in Triplet._fields):
        return None
    return as_triplet(value)


def as_triplet(value: Mapping[str, Any]) -> Triplet:
    return Triplet(
        value["subject"], as_box(value["subject_box"]), value["relation"], value["object"], as_box(value["object_box"])
    )


def value_of(triplet: Triplet, verdict: str | None = None) -> Value:
    return {**triplet._asdict(), "verdict": verdict}


def read_save(body: bytes, values: serializers.Serializer[Any]) -> Save:
    """`values` checks and cleans each change's value."""
    try:
        data = json.loads(body)
    except (ValueError, RecursionError) as error:
        raise RefusedSave("The request is not JSON.") from error
    serializer = _SaveSerializer(data=data, context={"values": values})
    if not serializer.is_valid():
        raise RefusedSave(_first_message(serializer.errors))
    valid = serializer.validated_data
    return Save([Change(**change) for change in valid["changes"]], valid["submit"], valid["seen"])


def _first_message(errors: Any) -> str:
    if isinstance(errors, str):
        return str(errors)
    return _first_message(next(each for each in (errors.values() if isinstance(errors, dict) else errors) if each))


class LabelField(serializers.CharField):
    def __init__(self, **options: Any) -> None:
        super().__init__(max_length=MAX_LABEL_LENGTH, allow_blank=True, **options)

    def to_internal_value(self, data: Any) -> str:
        return clean_label(super().to_internal_value(data))


class BoxField(serializers.ListField):
    def __init__(self, **options: Any) -> None:
        super().__init__(child=serializers.FloatField(), min_length=4, max_length=4, allow_null=True, **options)

    def to_internal_value(self, data: Any) -> list[float]:
        corners, image = super().to_internal_value(data), self.context["image"]
        if len(corners) != 4 or not all(map(math.isfinite, corners)):
            raise serializers.ValidationError("A box is four numbers.")
        box = [min(max(c, 0), side) for c, side in zip(corners, (image.width, image.height) * 2, strict=True)]
        if box[0] >= box[2] or box[1] >= box[3]:
            raise serializers.ValidationError("A box must cover part of the photo.")
        return [int(corner) if corner == int(corner) else corner for corner in box]


class TripletValue(serializers.Serializer[Any]):
    """Its context has the `image` and the `verdicts` that are allowed."""

    subject = LabelField()
    subject_box = BoxField()
    relation = LabelField()
    object = LabelField()
    object_box = BoxField()
    verdict = serializers.CharField(allow_null=True)

    def validate_verdict(self, verdict: str | None) -> str | None:
        if verdict is not None and verdict not in self.context["verdicts"]:
            raise serializers.ValidationError("This task has no such verdict.")
        return verdict


class _ChangeSerializer(serializers.Serializer[Any]):
    item = serializers.SlugField(max_length=40)
    version = serializers.SlugField(max_length=40)
    replaces = serializers.ListField(child=serializers.CharField(max_length=40, allow_blank=True), max_length=200)
    value = serializers.DictField(allow_null=True)

    def validate_value(self, value: Value | None) -> Value | None:
        return None if value is None else self.context["values"].run_validation(value)


class _SaveSerializer(serializers.Serializer[Any]):
    changes = serializers.ListSerializer[Any](child=_ChangeSerializer(), max_length=MAX_CHANGES)
    submit = serializers.BooleanField(default=False)
    seen = serializers.IntegerField(default=None, allow_null=True)
