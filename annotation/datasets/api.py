from typing import Any

from django.http import HttpResponseBase
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.views import APIView

from annotation.datasets import views


class FileView(APIView):
    """Answers with a file, whatever the client says that it accepts."""

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        return super().perform_content_negotiation(request, force=True)


class ImageView(FileView):
    @extend_schema(tags=["samples"], responses={(200, "image/*"): OpenApiTypes.BINARY})
    def get(self, request: Request, digest: str) -> HttpResponseBase:
        """Download a photo as models see it: upright and in RGB. Every box is in its pixels."""
        return views.image(request, digest)


urlpatterns = [path("images/<slug:digest>", ImageView.as_view(), name="image")]
