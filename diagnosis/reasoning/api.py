from typing import Any

from django.http import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import routers, serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.accounts.access import signed_in_user
from annotation.jobs.control import resume_job
from diagnosis.reasoning.exporting import items_of, rows_as_text, rows_of
from diagnosis.reasoning.models import Build, Evaluation
from diagnosis.reasoning.options import SCORED
from diagnosis.reasoning.procedures import BUILD, EVALUATION, Procedure
from diagnosis.reasoning.removing import delete_work
from diagnosis.reasoning.summaries import summary_of
from diagnosis.runs.api import (
    EXPORT_SCHEMA,
    BaseRunViewSet,
    export_form,
    refusing_bad_options,
    results_schema,
    valid_data,
)
from diagnosis.runs.downloads import lines_download
from diagnosis.runs.serializers import ModelOptionsSerializer, progress_of


class BuildOptionsSerializer(ModelOptionsSerializer):
    """The options of `diavlo build_causal_graphs`."""

    keep_all = serializers.BooleanField(required=False)


class EvaluationOptionsSerializer(ModelOptionsSerializer):
    """The options of `diavlo evaluate_reasoning`."""

    split = serializers.ChoiceField(list(SCORED), required=False)
    examples = serializers.IntegerField(required=False)
    seed = serializers.IntegerField(required=False)


class WorkSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    dataset = serializers.IntegerField(source="dataset_id")
    model = serializers.CharField()
    status = serializers.CharField(source="job.status", help_text="queued, running, done, failed or cancelled.")
    error = serializers.CharField(source="job.error", allow_blank=True)
    created_at = serializers.DateTimeField()
    finished_at = serializers.DateTimeField(source="job.finished_at", allow_null=True)


class WorkProgressSerializer(WorkSerializer):
    progress = serializers.SerializerMethodField()

    def get_progress(self, work: Build | Evaluation) -> dict[str, Any]:
        return progress_of(work.queued_job)


class WorkViewSet(BaseRunViewSet):
    procedure: Procedure
    options_serializer: type[serializers.Serializer]
    list_serializer, progress_serializer = WorkSerializer, WorkProgressSerializer

    def perform_destroy(self, instance: Build | Evaluation) -> None:
        delete_work(instance)

    def create(self, request: Request) -> Response:
        """Launch one, or take up an unfinished one with the same options."""
        chosen = valid_data(self.options_serializer, request)
        with refusing_bad_options():
            options = self.procedure.options.from_choices(chosen)
            launch = self.procedure.launch(
                chosen["dataset"], options, author=signed_in_user(request), new=chosen.get("new", False)
            )
        return Response(WorkProgressSerializer(launch.work).data, status.HTTP_201_CREATED)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def resume(self, request: Request, pk: int) -> Response:
        """Take up the unfinished samples, and retry the failed ones."""
        resume_job(self.get_object().queued_job)
        return self.retrieve(request)

    @extend_schema(responses=OpenApiTypes.OBJECT)
    @action(detail=True)
    def summary(self, request: Request, pk: int) -> Response:
        """The object that `--summary` writes."""
        return Response(summary_of(self.get_object()))

    @results_schema()
    @action(detail=True)
    def results(self, request: Request, pk: int) -> Response:
        """The rows that `--out` writes, a page at a time."""
        return self.get_paginated_response(list(rows_of(self.page_of(items_of(self.get_object())))))

    @EXPORT_SCHEMA
    @action(detail=True)
    def export(self, request: Request, pk: int) -> HttpResponseBase:
        """All the results, as one file."""
        form, work = export_form(request), self.get_object()
        return lines_download(rows_as_text(work, form=form), f"{work.noun}-{pk}", form)


@extend_schema_view(create=extend_schema(request=BuildOptionsSerializer, responses={201: WorkProgressSerializer}))
class BuildViewSet(WorkViewSet):
    """A build has one model draft causal graphs for one dataset."""

    queryset = Build.objects.select_related("job", "dataset")
    procedure, options_serializer = BUILD, BuildOptionsSerializer


@extend_schema_view(create=extend_schema(request=EvaluationOptionsSerializer, responses={201: WorkProgressSerializer}))
class EvaluationViewSet(WorkViewSet):
    """An evaluation scores one model's reasoning against one dataset's causal graphs."""

    queryset = Evaluation.objects.select_related("job", "dataset")
    procedure, options_serializer = EVALUATION, EvaluationOptionsSerializer


router = routers.SimpleRouter(use_regex_path=False)
router.register("builds", BuildViewSet)
router.register("evaluations", EvaluationViewSet)
urlpatterns = router.urls
