from typing import Any

import django_filters
from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.http import StreamingHttpResponse
from django.urls import path, re_path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_field, extend_schema_view
from rest_framework import generics, serializers
from rest_framework.negotiation import BaseContentNegotiation
from rest_framework.parsers import JSONParser
from rest_framework.request import Request

from annotation.datasets.models import Dataset
from annotation.studies import designing, exporting
from annotation.studies.disagreement import rating_figures
from annotation.studies.models import Study, Task
from annotation.studies.progress import progress_by_kind, with_progress

_PROGRESS = ("places", "places_filled", "people_working", "people_finished")


class StudySerializer(serializers.ModelSerializer[Study]):
    dataset = serializers.PrimaryKeyRelatedField(
        queryset=Dataset.objects.all(), pk_field=serializers.IntegerField(min_value=1, max_value=2**62)
    )
    gold_samples = serializers.ListField(
        child=serializers.CharField(max_length=200),
        max_length=200,
        write_only=True,
        required=False,
        help_text="Ids, as in the dataset's files, of samples whose SHOULD-KNOWs score participants.",
    )
    participant_url = serializers.CharField(read_only=True)
    places = serializers.IntegerField(read_only=True, help_text="Tasks to be handed in, counting overlap.")
    places_filled = serializers.IntegerField(read_only=True)
    people_working = serializers.IntegerField(read_only=True)
    people_finished = serializers.IntegerField(read_only=True)

    class Meta:
        model = Study
        fields: tuple[str, ...] = (
            *("id", "dataset", "is_open", "participant_url", "created_at", "gold_samples", "withdrawals"),
            *_PROGRESS,
            *designing.FIXED_SETTINGS,
            *designing.CHANGEABLE_SETTINGS,
        )

    def save(self, **changes: Any) -> Study:
        try:
            study = super().save(**changes)
        except ValidationError as error:
            raise serializers.ValidationError(serializers.as_serializer_error(error)) from error
        self.instance = with_progress(Study.objects.all()).get(pk=study.pk)
        return self.instance

    def create(self, validated_data: dict[str, Any]) -> Study:
        return designing.create_study(**validated_data)


class KindProgressSerializer(serializers.Serializer[Any]):
    kind = serializers.CharField(help_text=" or ".join(Task.Kind.values))
    samples = serializers.IntegerField()
    places = serializers.IntegerField(source="total")
    places_filled = serializers.IntegerField(source="filled")


class RatingFiguresSerializer(serializers.Serializer[Any]):
    level = serializers.CharField(help_text="objects, attributes, relations or all")
    criterion = serializers.CharField(help_text="correctness, relevance, sufficiency or assumption")
    counts = serializers.ListField(child=serializers.IntegerField(), help_text="Of each score, from 1 to 5.")
    disagreeing = serializers.FloatField(allow_null=True, help_text="The share of scores 1 and 2.")
    pairs_agreeing = serializers.FloatField(allow_null=True, help_text="The share of pairs of raters on one side.")
    alpha = serializers.FloatField(allow_null=True, help_text="Krippendorff's, ordinal.")


class StudyStatusSerializer(StudySerializer):
    dataset = serializers.PrimaryKeyRelatedField(read_only=True)
    gold_samples = None  # type: ignore[assignment]
    progress = serializers.SerializerMethodField()
    people_needed = serializers.SerializerMethodField()
    ratings = serializers.SerializerMethodField()

    class Meta(StudySerializer.Meta):
        fields = (
            *(name for name in StudySerializer.Meta.fields if name != "gold_samples"),
            "progress",
            "people_needed",
            "ratings",
        )
        read_only_fields = designing.FIXED_SETTINGS

    @extend_schema_field(KindProgressSerializer(many=True))
    def get_progress(self, study: Study) -> Any:
        return KindProgressSerializer(progress_by_kind(study), many=True).data

    @extend_schema_field(RatingFiguresSerializer(many=True))
    def get_ratings(self, study: Study) -> Any:
        return RatingFiguresSerializer(rating_figures(study.tasks.all()), many=True).data

    def get_people_needed(self, study: Study) -> int:
        return designing.people_needed(study)

    def update(self, instance: Study, validated_data: dict[str, Any]) -> Study:
        is_open = validated_data.pop("is_open", instance.is_open)
        designing.change_study(study=instance, **validated_data)
        if is_open != instance.is_open:
            designing.set_open(study=instance, is_open=is_open)
        return instance


class StudyFilter(django_filters.rest_framework.FilterSet):
    name = django_filters.CharFilter(lookup_expr="icontains", help_text="Part of the name.")

    class Meta:
        model = Study
        fields = ["dataset", "is_open", "task_kinds", "name"]


class _Studies(generics.GenericAPIView[Study]):
    lookup_url_kwarg = "study_id"
    # In a form, a missing boolean would read as false rather than as its default.
    parser_classes = [JSONParser]

    def get_queryset(self) -> QuerySet[Study]:
        return with_progress(Study.objects.all())


@extend_schema_view(
    get=extend_schema(description="Studies, the newest first."),
    post=extend_schema(description="Open a study of a dataset's samples, candidates or graphs as they are now."),
)
class StudyList(_Studies, generics.ListCreateAPIView[Study]):
    serializer_class = StudySerializer
    filterset_class = StudyFilter


@extend_schema_view(
    get=extend_schema(description="A study's settings and progress."),
    patch=extend_schema(description="Change its settings, or close it with `is_open`. Open work is not disturbed."),
)
class StudyDetail(_Studies, generics.RetrieveUpdateAPIView[Study]):
    serializer_class = StudyStatusSerializer
    http_method_names = ["get", "head", "options", "patch"]


class _WhateverIsAccepted(BaseContentNegotiation):
    """The address names the file's format, and errors are JSON."""

    def select_renderer(self, request: Request, renderers: Any, format_suffix: str | None = None) -> Any:
        return renderers[0], renderers[0].media_type

    def select_parser(self, request: Request, parsers: Any) -> Any:
        return parsers[0]


class JudgementExport(generics.GenericAPIView[Study]):
    queryset = Study.objects.all()
    lookup_url_kwarg = "study_id"
    content_negotiation_class = _WhateverIsAccepted

    @extend_schema(
        operation_id="studies_judgements",
        description="What participants handed in, under pseudonyms.",
        parameters=[
            OpenApiParameter("study_id", int, OpenApiParameter.PATH),
            OpenApiParameter("extension", str, OpenApiParameter.PATH, enum=list(exporting.CONTENT_TYPES)),
        ],
        responses={(200, media_type): OpenApiTypes.STR for media_type in exporting.CONTENT_TYPES.values()},
    )
    def get(self, request: Request, study_id: str, extension: str) -> StreamingHttpResponse:
        return exporting.judgements_response(self.get_object(), extension)


urlpatterns = [
    path("studies/", StudyList.as_view(), name="studies"),
    path("studies/<int:study_id>/", StudyDetail.as_view(), name="study"),
    re_path(
        r"^studies/(?P<study_id>[0-9]{1,18})/judgements\.(?P<extension>jsonl|csv)$",
        JudgementExport.as_view(),
        name="judgements",
    ),
]
