from typing import Any

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import routers, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.graphs.causal.browsing import GraphFilter, statistics_of
from annotation.graphs.models import SampleGraph


def _user() -> Any:
    return serializers.SlugRelatedField(slug_field="username", read_only=True, allow_null=True)


class CausalGraphSerializer(serializers.ModelSerializer[SampleGraph]):
    sample_key = serializers.CharField(source="sample.key")
    dataset = serializers.IntegerField(source="sample.dataset_id")
    objects = serializers.ListField(
        source="content.objects",
        child=serializers.DictField(),
        help_text="Each has a `name`, a `box` or null, `attributes`, and an `id` if an earlier one has its name.",
    )
    relations = serializers.ListField(
        source="content.relations",
        child=serializers.DictField(child=serializers.CharField()),
        help_text="Each has a `subject`, a `relation` and an `object`, which name objects by id or else by name.",
    )
    assumptions = serializers.ListField(source="content.assumptions", child=serializers.CharField())
    standing = serializers.CharField(help_text=", ".join(SampleGraph.Standing.values))
    origin = serializers.CharField(help_text=", ".join(SampleGraph.Origin.values))
    edited_by, approved_by = _user(), _user()

    class Meta:
        model = SampleGraph
        fields = [
            *("sample", "sample_key", "dataset", "objects", "relations", "assumptions", "rung", "sufficient"),
            *("standing", "origin", "drafted_by", "source", "revision"),
            *("edited_at", "edited_by", "approved_at", "approved_by"),
        ]


@extend_schema_view(
    list=extend_schema(description="List causal graphs. They change by building, by review, or by importing graphs."),
    retrieve=extend_schema(description="Get the causal graph of the sample with this id."),
)
class CausalGraphViewSet(viewsets.ReadOnlyModelViewSet[SampleGraph]):
    queryset = SampleGraph.objects.select_related("sample", "edited_by", "approved_by").defer("parts")
    serializer_class = CausalGraphSerializer
    filterset_class = GraphFilter

    @extend_schema(responses=OpenApiTypes.OBJECT, filters=True)
    @action(detail=False)
    def statistics(self, request: Request) -> Response:
        """Count the commonest objects, attributes and relations of the chosen graphs, and their sizes and rungs."""
        return Response(statistics_of(self.filter_queryset(SampleGraph.objects.all())))


router = routers.SimpleRouter()
router.register("causal-graphs", CausalGraphViewSet, basename="causal-graph")
urlpatterns = router.urls
