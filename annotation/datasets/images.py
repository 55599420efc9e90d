"""Storing and reading pixels."""

import hashlib
from io import BytesIO
from threading import Lock

import PIL.Image
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.http import FileResponse

from annotation.datasets.models import Image

THUMBNAIL_SIDE = 320
FOREVER = "private, max-age=31536000, immutable"

# Two threads of an import may meet the same pixels in two files.
_WRITING = [Lock() for _ in range(64)]


def pixel_digest(pixels: PIL.Image.Image) -> str:
    return hashlib.sha256(f"{pixels.mode} {pixels.width} {pixels.height} ".encode() + pixels.tobytes()).hexdigest()


def png_bytes(pixels: PIL.Image.Image) -> bytes:
    """Encode losslessly, with no colour profile or orientation for a browser to apply."""
    buffer = BytesIO()
    bare = pixels.copy()
    bare.info = {}
    bare.save(buffer, "PNG", compress_level=1)
    return buffer.getvalue()


def write_image(pixels: PIL.Image.Image, *, jpeg: bytes | None = None, folder: str = "") -> Image:
    """Write the files of upright RGB pixels, and return their row unsaved. Uses no database.

    `jpeg` is a file that decodes to exactly these pixels. With `folder`, the files wait there for `adopt_image`.
    """
    extension = "jpg" if jpeg else "png"
    image = Image(digest=pixel_digest(pixels), width=pixels.width, height=pixels.height, extension=extension)
    if not any(_is_written(image.digest, place) for place in {"", folder}):
        _write(image.digest, folder, jpeg or png_bytes(pixels), _thumbnail_bytes(pixels))
    return image


def adopt_image(digest: str, folder: str) -> None:
    """Copy the files that `write_image` left in `folder` to their lasting place."""
    if not _is_written(digest, ""):
        _write(digest, "", _read(folder + _path(digest)), _read(folder + _thumbnail_path(digest)))


def store_image(pixels: PIL.Image.Image) -> Image:
    image = write_image(pixels)
    Image.objects.bulk_create([image], ignore_conflicts=True)
    return Image.objects.get(pk=image.digest)


def delete_image(digest: str) -> None:
    """The row goes last, so that a deletion which is cut short can be found and finished."""
    default_storage.delete(_thumbnail_path(digest))
    default_storage.delete(_path(digest))
    Image.objects.filter(pk=digest).delete()


def load_pixels(digest: str) -> PIL.Image.Image:
    with default_storage.open(_path(digest)) as file:
        return PIL.Image.open(file).convert("RGB")


def image_bytes(digest: str) -> bytes:
    """The stored file: a PNG, or a JPEG without metadata."""
    return _read(_path(digest))


def image_response(digest: str, *, thumbnail: bool = False, folder: str = "") -> FileResponse:
    """The caller has checked that this visitor may see the image."""
    folder = folder if folder and _is_written(digest, folder) else ""
    file = default_storage.open(folder + (_thumbnail_path(digest) if thumbnail else _path(digest)))
    content_type = "image/png" if file.read(4) == b"\x89PNG" else "image/jpeg"
    file.seek(0)
    return FileResponse(file, content_type=content_type, headers={"Cache-Control": FOREVER})


def _thumbnail_bytes(pixels: PIL.Image.Image) -> bytes:
    thumbnail, buffer = pixels.reduce(max(1, max(pixels.size) // THUMBNAIL_SIDE)), BytesIO()
    thumbnail.thumbnail((THUMBNAIL_SIDE, THUMBNAIL_SIDE), PIL.Image.Resampling.BILINEAR)
    thumbnail.info = {}
    thumbnail.save(buffer, "JPEG", quality=85)
    return buffer.getvalue()


def _is_written(digest: str, folder: str) -> bool:
    # The thumbnail comes last, so an image without one was cut short.
    return default_storage.exists(folder + _thumbnail_path(digest))


def _write(digest: str, folder: str, content: bytes, thumbnail: bytes) -> None:
    with _WRITING[hash(digest) % len(_WRITING)]:
        if not _is_written(digest, folder):
            default_storage.delete(folder + _path(digest))
            default_storage.save(folder + _path(digest), ContentFile(content))
            default_storage.save(folder + _thumbnail_path(digest), ContentFile(thumbnail))


def _read(path: str) -> bytes:
    with default_storage.open(path) as file:
        return file.read()


def _path(digest: str) -> str:
    return f"images/{digest[:2]}/{digest}"


def _thumbnail_path(digest: str) -> str:
    return f"thumbnails/{digest[:2]}/{digest}.jpg"
