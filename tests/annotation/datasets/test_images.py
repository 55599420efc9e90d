from io import BytesIO

import numpy
import PIL.Image
import pytest

from annotation.datasets.images import load_pixels
from annotation.datasets.models import Image
from tests.annotation.transfer.files import jsonl, row, run, write
from tests.browser import sign_in

READ_PIXELS = """async (url) => {
    const image = Object.assign(new Image(), {src: url});
    await image.decode();
    const context = new OffscreenCanvas(image.naturalWidth, image.naturalHeight).getContext("2d");
    context.drawImage(image, 0, 0);
    return [...context.getImageData(0, 0, image.naturalWidth, image.naturalHeight).data];
}"""


def import_noise(tmp_path, **files):
    noise = PIL.Image.fromarray(numpy.random.default_rng(0).integers(256, size=(30, 50, 3), dtype=numpy.uint8))
    for name, options in files.items():
        noise.save(buffer := BytesIO(), **options)
        write(tmp_path / name, buffer.getvalue())
    run("import_samples", "d", jsonl(tmp_path / "in.jsonl", *(row(name, image=name) for name in files)))


def test_the_browser_sees_the_pixels_that_models_get(page, researcher, tmp_path):
    turned = PIL.Image.Exif()
    turned[PIL.ExifTags.Base.Orientation] = 6
    import_noise(tmp_path, kept={"format": "JPEG"}, turned={"format": "JPEG", "exif": turned}, webp={"format": "WEBP"})
    sign_in(page, researcher)

    assert sorted(Image.objects.values_list("extension", "width")) == [("jpg", 50), ("png", 30), ("png", 50)]
    for image in Image.objects.all():
        seen = page.evaluate(READ_PIXELS, image.get_absolute_url())
        assert bytes(seen) == load_pixels(image.digest).convert("RGBA").tobytes()


@pytest.mark.django_db
def test_the_same_pixels_are_stored_once_and_shown_to_signed_in_users_only(tmp_path, as_researcher, client):
    import_noise(tmp_path, png={"format": "PNG"}, bmp={"format": "BMP"})
    url = Image.objects.get().get_absolute_url()

    assert as_researcher.get(url)["Content-Type"] == as_researcher.get(f"/api{url}")["Content-Type"] == "image/png"
    assert (client.get(url).status_code, client.get(f"/api{url}").status_code) == (302, 401)
