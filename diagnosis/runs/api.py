from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import django_filters as filters
from django.db.models import QuerySet
from django.http import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema, inline_serializer
from rest_framework import mixins, routers, serializers, status, viewsets
from rest_framework.decorators import action
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.accounts.access import signed_in_user
from annotation.graphs.browsing import IdFilter
from annotation.jobs.control import cancel_job, resume_job
from annotation.jobs.models import Job
from diagnosis.method.behaviour import BEHAVIOURS
from diagnosis.runs.deleting import delete_run
from diagnosis.runs.downloads import MEDIA_TYPES, results_download
from diagnosis.runs.exporting import exported_results, result_rows
from diagnosis.runs.launching import count_calls, launch_runs
from diagnosis.runs.models import Run
from diagnosis.runs.options import RunOptions, thresholds_from
from diagnosis.runs.relabelling import relabel_run
from diagnosis.runs.serializers import (
    CallsSerializer,
    LaunchSerializer,
    RunProgressSerializer,
    RunSerializer,
    ThresholdsSerializer,
)
from diagnosis.runs.staleness import refresh_stale_effects
from diagnosis.runs.statuses import STATUSES, visible_runs
from diagnosis.runs.summary import run_summary

_RESULTS_PAGE = inline_serializer(
    "ResultsPage",
    {
        "count": serializers.IntegerField(),
        "next": serializers.URLField(allow_null=True),
        "previous": serializers.URLField(allow_null=True),
        "results": serializers.ListField(child=serializers.DictField()),
    },
)
EXPORT_SCHEMA = extend_schema(
    responses={(200, media_type): OpenApiTypes.BINARY for media_type in MEDIA_TYPES.values()},
    parameters=[OpenApiParameter("as", enum=list(MEDIA_TYPES), default="jsonl")],
)


class RunFilter(filters.FilterSet):
    dataset = IdFilter(min_value=0)
    model = filters.CharFilter()
    status = filters.ChoiceFilter("job__status", choices=Job.Status.choices)


class ItemFilter(filters.FilterSet):
    status = filters.ChoiceFilter(choices=[(each, each) for each in STATUSES])
    sample = filters.CharFilter("sample__key")


class ResultFilter(ItemFilter):
    behaviour = filters.ChoiceFilter(choices=[(each, each) for each in BEHAVIOURS])
    category = filters.CharFilter("sample__category")


@contextmanager
def refusing_bad_options() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValidationError({"non_field_errors": [str(error)]}) from None


def valid_data(serializer: type[serializers.Serializer], request: Request) -> dict[str, Any]:
    given = serializer(data=request.data)
    given.is_valid(raise_exception=True)
    return given.validated_data


def results_schema(*filters: OpenApiParameter) -> Any:
    common = [
        OpenApiParameter("status", enum=STATUSES),
        OpenApiParameter("sample", description="The sample's id in its file."),
    ]
    paging = [OpenApiParameter("page", int), OpenApiParameter("page_size", int)]
    return extend_schema(responses=_RESULTS_PAGE, parameters=[*common, *filters, *paging])


def export_form(request: Request) -> str:
    if (form := request.query_params.get("as", "jsonl")) not in MEDIA_TYPES:
        raise ValidationError({"as": [f"Choose {' or '.join(MEDIA_TYPES)}."]})
    return form


class BaseRunViewSet(mixins.DestroyModelMixin, viewsets.ReadOnlyModelViewSet):
    """For any work of one model on one dataset."""

    list_serializer: type[serializers.Serializer]
    progress_serializer: type[serializers.Serializer]
    lookup_value_converter = "int"

    @property
    def filterset_class(self) -> type[filters.FilterSet] | None:
        return RunFilter if self.action == "list" else None

    def get_serializer_class(self) -> type[serializers.Serializer]:
        return self.list_serializer if self.action == "list" else self.progress_serializer

    def page_of(self, items: QuerySet[Any], item_filter: type[ItemFilter] = ItemFilter) -> Sequence[Any]:
        chosen = item_filter(self.request.query_params, items)
        if not chosen.is_valid():
            raise ValidationError(chosen.errors)
        return self.paginate_queryset(chosen.qs) or []

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def cancel(self, request: Request, pk: int) -> Response:
        """Stop it. What is finished stays."""
        cancel_job(self.get_object().queued_job)
        return self.retrieve(request)


class RunViewSet(BaseRunViewSet):
    """A run diagnoses one model on one dataset."""

    queryset = visible_runs().select_related("relabelling")
    list_serializer, progress_serializer = RunSerializer, RunProgressSerializer

    def perform_destroy(self, instance: Run) -> None:
        delete_run(instance)

    @extend_schema(request=LaunchSerializer, responses={201: RunProgressSerializer})
    def create(self, request: Request) -> Response:
        """Launch a run, or take up an unfinished one with the same options."""
        chosen = valid_data(LaunchSerializer, request)
        with refusing_bad_options():
            [launch] = launch_runs(
                datasets=[chosen["dataset"]],
                options=[RunOptions.from_choices(chosen)],
                author=signed_in_user(request),
                new=chosen.get("new", False),
            )
        return Response(RunProgressSerializer(launch.run).data, status.HTTP_201_CREATED)

    @extend_schema(request=LaunchSerializer, responses=CallsSerializer)
    @action(detail=False, methods=["post"])
    def calls(self, request: Request) -> Response:
        """How many model calls such a run may make. Launches nothing."""
        chosen = valid_data(LaunchSerializer, request)
        with refusing_bad_options():
            return Response(count_calls(chosen["dataset"], RunOptions.from_choices(chosen).checked())._asdict())

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def resume(self, request: Request, pk: int) -> Response:
        """Take up the unfinished samples, retry the failed ones, and redo stale effects."""
        run = self.get_object()
        resume_job(run.queued_job)
        refresh_stale_effects(run)
        return self.retrieve(request)

    @extend_schema(request=ThresholdsSerializer)
    @action(detail=True, methods=["post"])
    def relabel(self, request: Request, pk: int) -> Response:
        """Label again, without asking the model. Thresholds that are left out stay as they are."""
        run = self.get_object()
        with refusing_bad_options():
            relabel_run(run, thresholds=thresholds_from(valid_data(ThresholdsSerializer, request), run.thresholds))
        return self.retrieve(request)

    @extend_schema(responses=OpenApiTypes.OBJECT)
    @action(detail=True)
    def summary(self, request: Request, pk: int) -> Response:
        """The object that `--summary` writes."""
        return Response(run_summary(self.get_object()))

    @results_schema(OpenApiParameter("behaviour", enum=BEHAVIOURS), OpenApiParameter("category"))
    @action(detail=True)
    def results(self, request: Request, pk: int) -> Response:
        """The rows that `--out` writes, a page at a time."""
        run = self.get_object()
        return self.get_paginated_response(list(result_rows(run, self.page_of(exported_results(run), ResultFilter))))

    @EXPORT_SCHEMA
    @action(detail=True)
    def export(self, request: Request, pk: int) -> HttpResponseBase:
        """All the results, as one file."""
        return results_download(self.get_object(), export_form(request))


router = routers.SimpleRouter(use_regex_path=False)
router.register("runs", RunViewSet)
urlpatterns = router.urls
