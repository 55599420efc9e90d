from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404

from annotation.datasets.images import image_response
from annotation.datasets.models import Image


def image(request: HttpRequest, digest: str, thumbnail: bool = False) -> HttpResponseBase:
    return image_response(get_object_or_404(Image, pk=digest).digest, thumbnail=thumbnail)
