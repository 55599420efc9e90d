from django.conf import settings
from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.utils import OpenApiResponse, extend_schema
from rest_framework import serializers, status
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotation.datasets.models import Dataset
from annotation.jobs.profiles import PROFILES
from annotation.jobs.progress import job_progress
from annotation.proposing.launching import CannotPropose, failures, start_proposing
from annotation.proposing.models import Proposing


class ProposeSerializer(serializers.Serializer):
    profile = serializers.ChoiceField(list(PROFILES), required=False, help_text="By default, the installation's.")
    replace = serializers.BooleanField(default=False, help_text="Also replace existing candidates.")


class ProposingSerializer(serializers.ModelSerializer):
    status = serializers.CharField(source="job.status", help_text="queued, running, done, failed or cancelled")
    error = serializers.CharField(source="job.error")
    images = serializers.IntegerField()
    images_done = serializers.IntegerField()
    failures = serializers.DictField(child=serializers.IntegerField(), help_text="Failed images, by reason.")

    class Meta:
        model = Proposing
        fields = [
            "id",
            "profile",
            "replace",
            "status",
            "error",
            "images",
            "images_done",
            "failures",
            "samples",
            "empty",
        ]


class ProposeView(APIView):
    @extend_schema(summary="How far the latest request for candidates has come", responses=ProposingSerializer)
    def get(self, request: Request, dataset_id: int) -> Response:
        latest = get_object_or_404(Dataset, pk=dataset_id).proposings.last()
        if latest is None:
            raise NotFound("The proposer has not been started on this dataset.")
        return Response(_described(latest))

    @extend_schema(
        summary="Propose candidates",
        request=ProposeSerializer,
        responses={
            202: ProposingSerializer,
            409: OpenApiResponse(description="There is nothing to do, or the proposer is running with other settings."),
        },
    )
    def post(self, request: Request, dataset_id: int) -> Response:
        dataset, asked = get_object_or_404(Dataset, pk=dataset_id), ProposeSerializer(data=request.data)
        asked.is_valid(raise_exception=True)
        try:
            proposing = start_proposing(dataset=dataset, **{"profile": settings.PROFILE, **asked.validated_data})
        except CannotPropose as error:
            return Response({"detail": str(error)}, status=status.HTTP_409_CONFLICT)
        return Response(_described(proposing), status=status.HTTP_202_ACCEPTED)


def _described(proposing: Proposing) -> dict[str, object]:
    [stage] = job_progress(proposing.job).stages
    proposing.refresh_from_db(fields=["samples", "empty"])
    counts = {"images": stage.total, "images_done": stage.done, "failures": failures(proposing)}
    return ProposingSerializer({**vars(proposing), "job": proposing.job, **counts}).data


urlpatterns = [path("datasets/<int:dataset_id>/propose/", ProposeView.as_view(), name="propose")]
