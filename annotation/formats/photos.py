"""Turning an image file into the upright sRGB pixels that a viewer would show."""

from io import BytesIO
from typing import NamedTuple

from PIL import ExifTags, Image, ImageCms, ImageOps, UnidentifiedImageError

from annotation.formats.faults import BadValue

MAX_PIXELS = 64_000_000
MAX_SIDE = 30_000
MAX_PHOTO_BYTES = 100_000_000
FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF")
SUFFIXES = {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".gif", ".bmp", ".tif", ".tiff", ".avif"}

TOO_MANY_BYTES = f"is over the limit of {MAX_PHOTO_BYTES // 10**6} MB"
_TOO_MANY_PIXELS = f"is over the limit of {MAX_PIXELS // 10**6} megapixels and {MAX_SIDE:,} pixels a side"
_START_OF_SCAN, _END_OF_IMAGE = 0xDA, b"\xff\xd9"
# Comments, and every application segment but JFIF's and Adobe's, which say how colour is coded.
_METADATA = {0xFE, *range(0xE1, 0xEE), 0xEF}


class Photo(NamedTuple):
    pixels: Image.Image
    jpeg: bytes | None
    """The file without its metadata, if it is a JPEG that decodes to exactly these pixels."""


def decode_photo(content: bytes) -> Photo:
    if len(content) > MAX_PHOTO_BYTES:
        raise BadValue(TOO_MANY_BYTES)
    try:
        image = Image.open(BytesIO(content), formats=FORMATS)
        if image.width * image.height > MAX_PIXELS or max(image.size) > MAX_SIDE:
            raise BadValue(f"is {image.width:,} by {image.height:,}, which {_TOO_MANY_PIXELS}")
        image.load()
        turned = image.getexif().get(ExifTags.Base.Orientation, 1) != 1
        if turned:
            ImageOps.exif_transpose(image, in_place=True)
        profile = _foreign_profile(image)
        pixels = _as_rgb(image, profile)
    except BadValue:
        raise
    except Image.DecompressionBombError:
        raise BadValue(_TOO_MANY_PIXELS) from None
    except UnidentifiedImageError:
        raise BadValue("is not a JPEG, PNG, WebP, GIF, BMP, TIFF or AVIF image") from None
    except Exception as error:  # Pillow's decoders raise many kinds.
        raise BadValue(f"is damaged ({error})") from error
    untouched = image.format == "JPEG" and image.mode in ("RGB", "L") and not turned and not profile
    return Photo(pixels, _bare_jpeg(content) if untouched else None)


def _foreign_profile(image: Image.Image) -> ImageCms.ImageCmsProfile | None:
    """Return the colour profile unless it is sRGB. Like a browser, ignore one that is broken or does not fit."""
    if not (embedded := image.info.get("icc_profile")):
        return None
    try:
        profile = ImageCms.ImageCmsProfile(BytesIO(embedded))
    except (OSError, TypeError):
        return None
    name = (profile.profile.profile_description or "").lower()
    fits = profile.profile.xcolor_space.strip() == {"L": "GRAY"}.get(_colour_mode(image), _colour_mode(image))
    return profile if fits and (not name.startswith("srgb") or "linear" in name) else None


def _colour_mode(image: Image.Image) -> str:
    return "CMYK" if image.mode == "CMYK" else "L" if Image.getmodebase(image.mode) == "L" else "RGB"


def _as_rgb(image: Image.Image, profile: ImageCms.ImageCmsProfile | None) -> Image.Image:
    if image.mode.startswith(("I", "F")):
        image = _eight_bit(image)
    alpha = None
    if image.has_transparency_data:
        image = image.convert("LA" if image.mode in ("L", "LA") else "RGBA")
        alpha = image.getchannel("A")
    if profile:
        colours = image.convert(_colour_mode(image))
        image = ImageCms.profileToProfile(colours, profile, ImageCms.createProfile("sRGB"), outputMode="RGB") or image
    if image.mode != "RGB":
        image = image.convert("RGB")
    return Image.composite(image, Image.new("RGB", image.size, "white"), alpha) if alpha else image


def _eight_bit(image: Image.Image) -> Image.Image:
    """Pillow's own conversion would clip at 255, and turn the photo white."""
    import numpy

    levels = numpy.nan_to_num(numpy.asarray(image, dtype=numpy.float32))
    white = 65535 if image.mode != "F" or levels.max() > 255 else 255 if levels.max() > 1 else 1
    if "transparency" in image.info:
        levels[levels == image.info["transparency"]] = white
    return Image.fromarray((levels * (255 / white)).round().clip(0, 255).astype(numpy.uint8))


def _bare_jpeg(content: bytes) -> bytes | None:
    """Drop what participants must not receive, such as where a photo was taken. None if the layout is unusual."""
    kept, at = [content[:2]], 2
    while content[at : at + 1] == b"\xff" and at + 4 <= len(content) and content[at + 1] != 0xFF:
        if content[at + 1] == _START_OF_SCAN:
            end = content.find(_END_OF_IMAGE, at) + 2
            return b"".join([*kept, content[at:]]) if end == len(content) else None
        end = at + 2 + int.from_bytes(content[at + 2 : at + 4])
        if content[at + 1] not in _METADATA:
            kept.append(content[at:end])
        at = end
    return None
