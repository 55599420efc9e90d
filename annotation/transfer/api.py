from typing import Any

from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_view
from rest_framework import exceptions, mixins, routers, status, viewsets
from rest_framework.decorators import action
from rest_framework.parsers import FormParser, JSONParser, MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.accounts.access import signed_in_user
from annotation.datasets.api import FileView
from annotation.datasets.models import Dataset
from annotation.formats.faults import BadValue
from annotation.formats.values import as_index
from annotation.transfer.exports import EXPORTS, download
from annotation.transfer.models import Upload
from annotation.transfer.options import Options
from annotation.transfer.serializers import ConfirmationSerializer, ImportSerializer, NewImportSerializer
from annotation.transfer.uploads import confirm_upload, discard_upload, start_upload


@extend_schema(tags=["imports"])
@extend_schema_view(
    list=extend_schema(description="List imports, newest first."),
    retrieve=extend_schema(description="Get an import's status and report. Poll it while workers are busy."),
    destroy=extend_schema(description="Discard an import that is not stored yet, and its files."),
)
class ImportViewSet(mixins.DestroyModelMixin, viewsets.ReadOnlyModelViewSet[Upload]):
    queryset = Upload.objects.select_related("job").defer("photos_to_store")
    serializer_class = ImportSerializer
    parser_classes = [MultiPartParser]
    filterset_fields = ["dataset"]

    @extend_schema(request=NewImportSerializer, responses={202: ImportSerializer})
    def create(self, request: Request) -> Response:
        """Upload samples or scene graphs, in any layout that DiaVLo recognises.

        Workers check the files and store them. If any row has a fault, nothing is stored: the import waits as
        `faulty`, unless `skip_bad` is set. Repeat a field to give several values.
        """
        form = NewImportSerializer(data=request.data)
        form.is_valid(raise_exception=True)
        given = form.validated_data
        upload = start_upload(
            kind=given["content"],
            dataset_name=given["dataset"],
            files=given["files"],
            images=given.get("images", []),
            options=Options.of(given),
            preview=given["preview"],
            author=signed_in_user(request),
        )
        return Response(ImportSerializer(upload).data, status=status.HTTP_202_ACCEPTED)

    @extend_schema(request=ConfirmationSerializer, responses={202: ImportSerializer})
    @action(detail=True, methods=["post"], parser_classes=[JSONParser, FormParser, MultiPartParser])
    def confirm(self, request: Request, pk: str) -> Response:
        """Store an import that is `ready`, or with `skip_bad` one that is `faulty`."""
        form, upload = ConfirmationSerializer(data=request.data), self.get_object()
        form.is_valid(raise_exception=True)
        confirm_upload(upload, skip_bad=form.validated_data["skip_bad"])
        return Response(ImportSerializer(upload).data, status=status.HTTP_202_ACCEPTED)

    def perform_destroy(self, instance: Any) -> None:
        discard_upload(instance)

    def handle_exception(self, exc: Exception) -> Response:
        refusal = exceptions.ValidationError({"detail": str(exc)}) if isinstance(exc, BadValue) else exc
        return super().handle_exception(refusal)


class ExportView(FileView):
    @extend_schema(
        tags=["datasets"],
        parameters=[
            OpenApiParameter("name", str, OpenApiParameter.PATH, enum=list(EXPORTS)),
            OpenApiParameter("version", int, description="Of the SHOULD-KNOWs. By default the latest."),
        ],
        responses={(200, "*/*"): OpenApiTypes.BINARY},
    )
    def get(self, request: Request, id: int, name: str) -> HttpResponseBase:
        """Download a dataset.

        `bundle.zip` holds the samples, their triplets and their photos; `samples.*` is the same without photos.
        `should-knows.jsonl` and `.csv` have a row for each SHOULD-KNOW, with its origin. The two `.json` files
        are in Visual Genome's layout. Every one can be imported again.
        """
        dataset, version = get_object_or_404(Dataset, pk=id), request.query_params.get("version")
        if name not in EXPORTS:
            raise exceptions.NotFound(f"The exports are: {', '.join(EXPORTS)}.")
        try:
            return download(dataset, name, as_index(version) if version else None)
        except BadValue as error:
            raise exceptions.ValidationError({"version": [str(error)]}) from None


router = routers.SimpleRouter()
router.register("imports", ImportViewSet, basename="import")
urlpatterns = [*router.urls, path("datasets/<int:id>/exports/<str:name>", ExportView.as_view(), name="dataset-export")]
