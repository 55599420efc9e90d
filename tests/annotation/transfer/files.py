"""Users' files in miniature, and short ways to import them."""

import itertools
import json
from io import BytesIO, StringIO
from zipfile import ZIP_DEFLATED, ZipFile

import PIL.Image
import pytest
from django.core.management import CommandError, call_command

from annotation.datasets.models import Sample

_colours = itertools.count(1)

CUP = {
    "subject": "cup",
    "subject_box": [20, 10, 60, 50],
    "relation": "on",
    "object": "table",
    "object_box": [0, 40, 160, 120],
}
MUG = {**CUP, "subject": "mug"}


def photo_bytes(size=(160, 120), image_format="PNG"):
    """A photo unlike any other."""
    number, buffer = next(_colours), BytesIO()
    PIL.Image.new("RGB", size, (number * 8 % 256, number // 32 * 8 % 256, 77)).save(buffer, image_format)
    return buffer.getvalue()


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def photo(path, size=(160, 120)):
    return write(path, photo_bytes(size, "JPEG" if path.suffix == ".jpg" else "PNG"))


def jsonl(path, *rows):
    return write(path, "".join(json.dumps(row) + "\n" for row in rows))


def document(path, value, **options):
    return write(path, json.dumps(value, **options))


def zipped(path, members):
    with ZipFile(path, "w", ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def row(key=1, **fields):
    return {"id": key, "image": "1.png", "question": "What is on the table?", **fields}


def run(*arguments):
    out = StringIO()
    call_command(*map(str, arguments), stdout=out, stderr=out)
    return out.getvalue()


def refusal(*arguments):
    with pytest.raises(CommandError) as caught:
        run(*arguments)
    return str(caught.value)


def stored(*fields, dataset="d"):
    return list(Sample.objects.filter(dataset__name=dataset).values_list(*fields, flat=len(fields) == 1))


def should_knows(key="1"):
    return [each.triplet for each in Sample.objects.get(dataset__name="d", key=key).should_knows.current()]


def candidates(key="1"):
    return [each.triplet for each in Sample.objects.get(dataset__name="d", key=key).candidates.filter(retired=False)]


def stored_files(settings):
    return {path for path in settings.MEDIA_ROOT.rglob("*") if path.is_file()}
