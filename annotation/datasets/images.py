"""Storing and reading pixels."""

import hashlib
from io import BytesIO

import PIL.Image
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.http import FileResponse

from annotation.datasets.models import Image

THUMBNAIL_SIDE = 320
FOREVER = "private, max-age=31536000, immutable"


def pixel_digest(pixels: PIL.Image.Image) -> str:
    return hashlib.sha256(f"{pixels.mode} {pixels.width} {pixels.height} ".encode() + pixels.tobytes()).hexdigest()


def png_bytes(pixels: PIL.Image.Image) -> bytes:
    """Encode losslessly, with no colour profile or orientation for a browser to apply."""
    buffer = BytesIO()
    bare = pixels.copy()
    bare.info = {}
    bare.save(buffer, "PNG", compress_level=1)
    return buffer.getvalue()


def write_image(pixels: PIL.Image.Image) -> Image:
    """Write the files of upright RGB pixels, and return their row unsaved. Uses no database."""
    image = Image(digest=pixel_digest(pixels), width=pixels.width, height=pixels.height)
    if not default_storage.exists(_thumbnail_path(image.digest)):
        # The thumbnail comes last, so an image without one was cut short.
        default_storage.delete(_path(image.digest))
        default_storage.save(_path(image.digest), ContentFile(png_bytes(pixels)))
        thumbnail, buffer = pixels.copy(), BytesIO()
        thumbnail.thumbnail((THUMBNAIL_SIDE, THUMBNAIL_SIDE))
        thumbnail.save(buffer, "JPEG", quality=85)
        default_storage.save(_thumbnail_path(image.digest), ContentFile(buffer.getvalue()))
    return image


def store_image(pixels: PIL.Image.Image) -> Image:
    image = write_image(pixels)
    Image.objects.bulk_create([image], ignore_conflicts=True)
    return Image.objects.get(pk=image.digest)


def load_pixels(digest: str) -> PIL.Image.Image:
    with default_storage.open(_path(digest)) as file:
        return PIL.Image.open(file).convert("RGB")


def image_response(digest: str, *, thumbnail: bool = False) -> FileResponse:
    """The caller has checked that this visitor may see the image."""
    path = _thumbnail_path(digest) if thumbnail else _path(digest)
    return FileResponse(default_storage.open(path), headers={"Cache-Control": FOREVER})


def _path(digest: str) -> str:
    return f"images/{digest[:2]}/{digest}.png"


def _thumbnail_path(digest: str) -> str:
    return f"thumbnails/{digest[:2]}/{digest}.jpg"
