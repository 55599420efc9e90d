import struct
from io import BytesIO

import numpy
import pytest
from PIL import ExifTags, Image, ImageCms

from annotation.formats.faults import BadValue
from annotation.formats.photos import decode_photo

RED, GREEN, BLUE, WHITE = (255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 255)
UPRIGHT = numpy.array([[RED, GREEN], [BLUE, WHITE]], dtype=numpy.uint8).repeat(16, axis=0).repeat(32, axis=1)
# How a camera stores the upright scene under each value of the tag, by the EXIF standard's table.
STORED = {
    1: UPRIGHT,
    2: UPRIGHT[:, ::-1],
    3: UPRIGHT[::-1, ::-1],
    4: UPRIGHT[::-1],
    5: UPRIGHT.transpose(1, 0, 2),
    6: numpy.rot90(UPRIGHT),
    7: UPRIGHT[::-1, ::-1].transpose(1, 0, 2),
    8: numpy.rot90(UPRIGHT, -1),
}


def saved(image, image_format, **options):
    buffer = BytesIO()
    image.save(buffer, image_format, **options)
    return buffer.getvalue()


def colour(image, image_format, **options):
    pixels = decode_photo(saved(image, image_format, **options)).pixels
    assert pixels.mode == "RGB"
    return pixels.getpixel((0, 0))


@pytest.mark.parametrize("image_format", ["JPEG", "PNG", "WEBP", "TIFF"])
@pytest.mark.parametrize("orientation", STORED)
def test_every_orientation_is_turned_upright(orientation, image_format):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation

    photo = decode_photo(saved(Image.fromarray(STORED[orientation]), image_format, exif=exif))

    assert photo.pixels.size == (64, 32)
    assert numpy.abs(numpy.asarray(photo.pixels, dtype=int) - UPRIGHT)[8::16, 16::32].max() < 12
    assert (photo.jpeg is not None) == (orientation == 1 and image_format == "JPEG")


@pytest.mark.parametrize(
    ("mode", "value", "image_format", "expected"),
    [
        ("CMYK", (0, 255, 255, 0), "JPEG", RED),
        ("L", 90, "JPEG", (90, 90, 90)),
        ("1", 1, "PNG", WHITE),
        ("I;16", 90 * 257, "PNG", (90, 90, 90)),
        ("I;16B", 90 * 257, "TIFF", (90, 90, 90)),
        ("F", 0.2, "TIFF", (51, 51, 51)),
        ("RGBA", (0, 0, 0, 0), "PNG", WHITE),
        ("RGBA", (255, 0, 0, 128), "PNG", (255, 127, 127)),
        ("LA", (0, 0), "PNG", WHITE),
        ("RGBA", (0, 0, 0, 0), "WEBP", WHITE),
        ("RGB", BLUE, "GIF", BLUE),
    ],
)
def test_every_mode_gives_the_colour_that_a_viewer_shows(mode, value, image_format, expected):
    assert colour(Image.new(mode, (8, 8), value), image_format) == pytest.approx(expected, abs=2)


def test_a_transparent_palette_entry_is_white():
    assert colour(Image.new("P", (8, 8), 0), "PNG", transparency=0) == WHITE


def test_a_colour_profile_is_applied_and_a_broken_one_ignored():
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"....").replace(b"bXYZ", b"rXYZ").replace(b"....", b"bXYZ")
    swapped = swapped.replace("sRGB".encode("utf-16-be"), "sBGR".encode("utf-16-be"))
    red = Image.new("RGB", (8, 8), RED)

    assert colour(red, "PNG", icc_profile=swapped) == pytest.approx(BLUE, abs=2)
    assert decode_photo(saved(red, "JPEG", icc_profile=swapped)).jpeg is None
    assert colour(red, "PNG", icc_profile=srgb) == colour(red, "PNG", icc_profile=b"nonsense") == RED


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"keep_rgb": True}])
def test_a_kept_jpeg_has_the_same_pixels_and_no_metadata(options):
    exif = Image.Exif()
    exif[ExifTags.Base.Artist] = "a secret"
    content = saved(Image.fromarray(UPRIGHT), "JPEG", exif=exif, comment="a secret", **options)

    photo = decode_photo(content)

    assert b"secret" not in photo.jpeg
    assert Image.open(BytesIO(photo.jpeg)).tobytes() == photo.pixels.tobytes()
    assert decode_photo(content + b"a secret video").jpeg is None


@pytest.mark.parametrize("size", [(9000, 8000), (30_001, 1), (20_000, 20_000)])
def test_an_oversized_photo_is_refused_by_its_header(size):
    content = bytearray(saved(Image.new("RGB", (1, 1)), "BMP"))
    content[18:26] = struct.pack("<ii", *size)

    with pytest.raises(BadValue, match="over the limit of 64 megapixels"):
        decode_photo(bytes(content))


@pytest.mark.parametrize("content", [b"", b"<html>", b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n"])
def test_other_files_are_not_photos(content):
    with pytest.raises(BadValue, match="is not a JPEG"):
        decode_photo(content)
