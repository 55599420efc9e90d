from dataclasses import asdict
from typing import Any

from rest_framework import serializers

from annotation.datasets.models import Dataset
from annotation.jobs.models import Job
from annotation.jobs.profiles import PROFILES
from annotation.jobs.progress import job_progress
from diagnosis.inference.protocols import PRECISIONS
from diagnosis.method.protocols import DEFAULT, PUBLISHED
from diagnosis.runs.models import Run


def progress_of(job: Job) -> dict[str, Any]:
    progress = job_progress(job)
    return {
        "stages": [asdict(stage) for stage in progress.stages],
        "failed": progress.failed,
        "waiting": progress.waiting or None,
        "seconds_remaining": progress.remaining and progress.remaining.total_seconds(),
    }


class RunSerializer(serializers.ModelSerializer):
    status = serializers.CharField(source="job.status", help_text="queued, running, done, failed or cancelled.")
    error = serializers.CharField(source="job.error")
    finished_at = serializers.DateTimeField(source="job.finished_at", allow_null=True)
    relabelling = serializers.SerializerMethodField(help_text="Whether its labels are being brought up to date.")

    class Meta:
        model = Run
        fields = ["id", "dataset", "model", "status", "error", "relabelling", "created_at", "finished_at"]

    def get_relabelling(self, run: Run) -> bool:
        return bool(run.relabelling and run.relabelling.active)


class RunProgressSerializer(RunSerializer):
    progress = serializers.SerializerMethodField()

    class Meta(RunSerializer.Meta):
        fields = [*RunSerializer.Meta.fields, "progress"]

    def get_progress(self, run: Run) -> dict[str, Any]:
        return progress_of(run.queued_job)


class StrictSerializer(serializers.Serializer):
    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        # A misspelt option would otherwise launch another run than was meant.
        if unknown := sorted(set(self.initial_data) - set(self.fields) - {"csrfmiddlewaretoken"}):
            raise serializers.ValidationError(dict.fromkeys(unknown, "There is no such option."))
        return attrs


class ThresholdsSerializer(StrictSerializer):
    divergent = serializers.FloatField(required=False, min_value=0, max_value=1)
    aligned = serializers.FloatField(required=False, min_value=0, max_value=1)
    contradiction = serializers.FloatField(required=False, min_value=0, max_value=1)


class ModelOptionsSerializer(StrictSerializer):
    dataset = serializers.PrimaryKeyRelatedField(
        queryset=Dataset.objects.all(), pk_field=serializers.IntegerField(min_value=1, max_value=2**63 - 1)
    )
    model = serializers.CharField(max_length=300)
    endpoint = serializers.CharField(required=False, allow_blank=True, allow_null=True, max_length=500)
    limit = serializers.IntegerField(required=False, allow_null=True)
    image_size = serializers.IntegerField(required=False, allow_null=True)
    profile = serializers.ChoiceField(list(PROFILES), required=False)
    precision = serializers.ChoiceField(PRECISIONS, required=False)
    remote_code = serializers.BooleanField(required=False)
    new = serializers.BooleanField(required=False, help_text="Start anew, even if a run like this is unfinished.")


class LaunchSerializer(ModelOptionsSerializer, ThresholdsSerializer):
    """The options of `diavlo diagnose`."""

    labels_only = serializers.BooleanField(required=False)
    audit = serializers.BooleanField(required=False)
    protocol = serializers.ChoiceField([DEFAULT, PUBLISHED], required=False)
    prompts = serializers.SlugField(required=False, help_text="The name of a prompt set.")
    seed = serializers.IntegerField(required=False)
    used_effect = serializers.FloatField(required=False)


class CallsSerializer(serializers.Serializer):
    samples = serializers.IntegerField()
    usual = serializers.IntegerField(help_text="Model calls, with six concepts a sample.")
    most = serializers.IntegerField()
