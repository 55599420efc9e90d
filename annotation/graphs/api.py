from typing import Any

import django_filters
from django.db.models import Prefetch, QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import exceptions, mixins, routers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.datasets.models import Dataset, Sample
from annotation.datasets.removal import InUse, delete_dataset
from annotation.graphs.browsing import IdFilter, SampleFilter, datasets_with_counts
from annotation.graphs.models import Candidate, ShouldKnow
from annotation.graphs.serializers import (
    DatasetSerializer,
    GraphVersionSerializer,
    SampleSerializer,
    ShouldKnowSerializer,
)


def _described(**descriptions: str) -> Any:
    return extend_schema_view(**{name: extend_schema(description=text) for name, text in descriptions.items()})


@_described(
    list="List datasets by name. To make one, import its samples.",
    retrieve="Get a dataset and its counts.",
    partial_update="Rename or describe a dataset.",
    destroy="Delete a dataset with its samples and triplets. Refused once a study, review or run rests on it.",
)
class DatasetViewSet(mixins.UpdateModelMixin, mixins.DestroyModelMixin, viewsets.ReadOnlyModelViewSet[Dataset]):
    queryset = datasets_with_counts()
    serializer_class = DatasetSerializer
    filterset_fields = ["name"]
    http_method_names = ["get", "patch", "delete", "head", "options"]

    @extend_schema(responses=GraphVersionSerializer(many=True), filters=False)
    @action(detail=True)
    def versions(self, request: Request, pk: str) -> Response:
        """List the versions of a dataset's SHOULD-KNOWs, oldest first."""
        versions: Any = self.get_object().versions.select_related("author")
        page: Any = self.paginate_queryset(versions)
        return self.get_paginated_response(GraphVersionSerializer(page, many=True).data)

    def perform_destroy(self, instance: Any) -> None:
        try:
            delete_dataset(instance)
        except InUse as error:
            raise exceptions.ValidationError({"detail": str(error)}) from None


@_described(
    list="List samples in the order of their import, each with its present SHOULD-KNOWs and candidates.",
    retrieve="Get a sample. Its `id` in your files is `key` here.",
)
class SampleViewSet(viewsets.ReadOnlyModelViewSet[Sample]):
    queryset = Sample.objects.select_related("image").prefetch_related(
        Prefetch("should_knows", ShouldKnow.objects.current(), to_attr="current_should_knows"),
        Prefetch("candidates", Candidate.objects.filter(retired=False), to_attr="current_candidates"),
    )
    serializer_class = SampleSerializer
    filterset_class = SampleFilter


class ShouldKnowFilter(django_filters.FilterSet):
    dataset = IdFilter("sample__dataset", min_value=0, help_text="The dataset's id.")
    sample = IdFilter(min_value=0, help_text="The sample's id.")
    version = IdFilter(method="at_version", help_text="Give those of this version. By default the latest.")

    class Meta:
        model = ShouldKnow
        fields = ["dataset", "sample", "origin", "subject", "relation", "object"]

    def at_version(self, rows: Any, name: str, version: int) -> QuerySet[ShouldKnow]:
        return rows.at(version)

    def filter_queryset(self, queryset: Any) -> QuerySet[ShouldKnow]:
        latest = self.form.cleaned_data.get("version") is None
        return super().filter_queryset(queryset.current() if latest else queryset)


@_described(list="List SHOULD-KNOWs with their origins. They change by review, or by importing graphs as `curated`.")
class ShouldKnowViewSet(mixins.ListModelMixin, viewsets.GenericViewSet[ShouldKnow]):
    queryset = ShouldKnow.objects.prefetch_related(Prefetch("sample", Sample.objects.only("key")))
    serializer_class = ShouldKnowSerializer
    filterset_class = ShouldKnowFilter


router = routers.SimpleRouter()
router.register("datasets", DatasetViewSet, basename="dataset")
router.register("samples", SampleViewSet, basename="sample")
router.register("should-knows", ShouldKnowViewSet, basename="should-know")
urlpatterns = router.urls
