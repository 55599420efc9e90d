from functools import cached_property
from typing import Any, TypeVar

from django.conf import settings
from django.db import models
from django.urls import reverse

from annotation.datasets.models import Dataset, Sample
from annotation.jobs.models import Job
from annotation.jobs.profiles import PROFILES, Profile
from diagnosis.inference.protocols import ModelChoice
from diagnosis.method.behaviour import Thresholds
from diagnosis.method.statements import Statement
from diagnosis.runs.options import RunOptions

UNREADABLE = "The answer could not be read."


class BaseRun(models.Model):
    """Any work of one model on one dataset, with all that made it."""

    model = models.CharField(max_length=500)
    launched_with = models.JSONField(help_text="RunOptions.")
    fingerprint = models.CharField(max_length=64, db_index=True, help_text="Of the options and the samples.")
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    revision = models.CharField(max_length=100, blank=True)
    precision = models.CharField(max_length=16, blank=True)
    environment = models.JSONField(default=dict, help_text="Device, abilities and library versions.")
    helpers = models.JSONField(default=dict, help_text="The name and revision of each helper model used, by its job.")

    job: Any

    class Meta:
        abstract = True

    @property
    def queued_job(self) -> Job:
        """The job of a run that users can see."""
        if self.job is None:
            raise Job.DoesNotExist
        return self.job

    @property
    def profile(self) -> Profile:
        return PROFILES[self.launched_with["profile"]]

    @property
    def model_choice(self) -> ModelChoice:
        endpoint, remote_code = self.launched_with["endpoint"], self.launched_with["remote_code"]
        return ModelChoice(self.model, endpoint, remote_code, self.precision, self.revision)


AnyRun = TypeVar("AnyRun", bound=BaseRun)


class Run(BaseRun):
    """One model, diagnosed on one dataset."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="runs")
    job = models.OneToOneField(Job, models.PROTECT, null=True, related_name="run", help_text="Null while it is staged.")

    should_know_version = models.PositiveIntegerField()
    label_thresholds = models.JSONField()
    label_round = models.PositiveIntegerField(default=0, help_text="Rises whenever the two above change.")
    relabelling = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    statistics = models.JSONField(default=dict, help_text="See summarising.py. Empty until the labels are complete.")

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"Run {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("reports:run", args=[self.pk])

    @cached_property
    def options(self) -> RunOptions:
        """As launched. Relabelling changes `thresholds`, not these."""
        return RunOptions.from_json(self.launched_with)

    @property
    def thresholds(self) -> Thresholds:
        return Thresholds(**self.label_thresholds)


class Result(models.Model):
    """What a run found for one sample. docs/results.md describes the JSON fields, which exports carry as they are.

    SKs appear here by id alone, so that a withdrawal leaves nothing of them behind.
    """

    run = models.ForeignKey(Run, models.CASCADE, related_name="results")
    sample = models.ForeignKey(Sample, models.CASCADE, related_name="results")
    finished = models.BooleanField(default=False)

    answer = models.TextField(null=True)  # noqa: DJ001
    parsed_answer = models.TextField(null=True)  # noqa: DJ001
    probability = models.FloatField(null=True)
    score = models.FloatField(null=True)
    rationale = models.TextField(blank=True)
    structured = models.TextField(blank=True)
    conversation = models.JSONField(default=list, help_text="The user's and the model's turns, alternately.")
    really_know = models.JSONField(default=list)

    labelled = models.BooleanField(default=False)
    label_outdated = models.BooleanField(default=False)
    should_know_ids = models.JSONField(default=list)
    matches = models.JSONField(default=list, help_text="Positions in `really_know` and `should_know_ids`.")
    really_know_count = models.PositiveIntegerField(default=0)
    should_know_count = models.PositiveIntegerField(default=0)
    similarity = models.FloatField(null=True)
    contradicted = models.BooleanField(null=True, help_text="Null unless it could change the label.")
    behaviour = models.CharField(max_length=16, blank=True)
    extent = models.CharField(max_length=16, blank=True)
    label_reason = models.TextField(blank=True)

    located_against = models.JSONField(default=list, help_text="The ids of the SKs whose boxes were on offer.")
    experiment_round = models.PositiveIntegerField(default=0, help_text="Rises when the experiment is discarded.")
    concepts = models.JSONField(default=list)
    counterfactuals = models.JSONField(default=list)
    checks = models.JSONField(default=dict)
    blind = models.BooleanField(null=True, help_text="The answer stands with the whole image hidden.")
    fragile = models.BooleanField(null=True, help_text="The answer falls when a placebo region is hidden.")
    estimator = models.CharField(max_length=16, blank=True)
    unreadable_counterfactuals = models.PositiveIntegerField(default=0)
    interactions = models.JSONField(default=list)
    effects_stale = models.BooleanField(default=False)
    effects_reason = models.TextField(blank=True)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["run", "sample"], name="one_result_per_sample")]
        indexes = [
            # Lists of runs count from this alone, without reading the wide rows.
            models.Index(fields=["run", "behaviour", "score"]),
            # And a run's pages from this.
            models.Index(
                fields=[
                    *("run", "id", "sample", "finished", "labelled", "label_outdated", "effects_stale"),
                    *("experiment_round", "behaviour", "similarity", "score", "really_know_count"),
                    *("should_know_count", "contradicted", "blind", "fragile"),
                ],
                name="result_figures",
            ),
            models.Index(fields=["run"], condition=models.Q(label_outdated=True), name="outdated_labels"),
        ]

    def __str__(self) -> str:
        return f"Result {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("reports:sample", args=[self.run_id, self.pk])

    @property
    def statements(self) -> list[Statement]:
        return [Statement(each["subject"], each["relation"], each["object"]) for each in self.really_know]


class Effect(models.Model):
    """One concept's effect. Concepts on one region have a row each, with the same figures and the same `factor`."""

    result = models.ForeignKey(Result, models.CASCADE, related_name="effects")
    concept = models.TextField()
    factor = models.PositiveSmallIntegerField()
    effect = models.FloatField()
    low = models.FloatField()
    high = models.FloatField()
    probability_effect = models.FloatField(null=True)
    nouns = models.JSONField(default=list, help_text="For an open answer, each noun with the effect on it.")
    mostly_covered = models.BooleanField(default=False)
    stated = models.BooleanField(help_text="An RK names the factor.")
    expected = models.BooleanField(help_text="An SK names the factor.")
    use = models.CharField(max_length=16, help_text="One of audit.Use.")
    used = models.BooleanField(null=True, help_text="Null where the experiment cannot tell.")
    verdict = models.CharField(max_length=16, blank=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.concept
