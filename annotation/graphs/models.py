from django.conf import settings
from django.db import models
from django.urls import reverse

from annotation.datasets.models import Dataset, Sample, staging_index
from annotation.graphs.causal.values import RUNGS, CausalGraph
from annotation.graphs.triplets import MAX_LABEL_LENGTH, Triplet, stored_triplet


class TripletFields(models.Model):
    """Build a row with `Model(**triplet._asdict())`."""

    subject = models.CharField(max_length=MAX_LABEL_LENGTH)
    subject_box = models.JSONField()
    relation = models.CharField(max_length=MAX_LABEL_LENGTH)
    object = models.CharField(max_length=MAX_LABEL_LENGTH)
    object_box = models.JSONField()

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return str(self.triplet)

    @property
    def triplet(self) -> Triplet:
        return stored_triplet(self.subject, self.subject_box, self.relation, self.object, self.object_box)


class Candidate(TripletFields):
    """A machine-made triplet. Never edited or deleted, since people may be judging it: replacing retires it."""

    sample = models.ForeignKey(Sample, models.CASCADE, related_name="candidates")
    score = models.FloatField(null=True)
    source = models.TextField(blank=True, help_text="The file or the proposer that it came from.")
    retired = models.BooleanField(default=False)
    staging = models.UUIDField(null=True, help_text="Set, with `retired`, until its import is complete.")

    class Meta:
        ordering = ["id"]
        indexes = [
            models.Index(fields=["sample"], condition=models.Q(retired=False), name="current_candidates"),
            staging_index("staged_candidates"),
        ]


class GraphVersion(models.Model):
    """One numbered state of a dataset's SHOULD-KNOWs. Version 0 is the empty one, and has no row."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="versions")
    number = models.PositiveIntegerField()
    note = models.TextField()
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["dataset", "number"], name="one_version_per_number")]

    def __str__(self) -> str:
        return f"Version {self.number}"


class ShouldKnowQuerySet(models.QuerySet["ShouldKnow"]):
    def current(self) -> "ShouldKnowQuerySet":
        return self.filter(removed_in__isnull=True)

    def at(self, version: int) -> "ShouldKnowQuerySet":
        return self.filter(models.Q(removed_in__isnull=True) | models.Q(removed_in__gt=version), added_in__lte=version)


class ShouldKnow(TripletFields):
    """An approved triplet, in the versions from `added_in` up to but not including `removed_in`."""

    class Origin(models.TextChoices):
        IMPORTED = "imported", "imported"
        MODEL = "model-labelled", "model-labelled"
        VERIFIED = "verified", "candidate verified by participants"
        EXPANDED = "expanded", "added by participants"
        REVIEWER = "reviewer", "from a reviewer"
        GRAPH = "causal-graph", "from the approved causal graph"

    sample = models.ForeignKey(Sample, models.CASCADE, related_name="should_knows", db_index=False)
    origin = models.CharField(max_length=16, choices=Origin)
    source = models.TextField(blank=True, help_text="The file or the review that it came from; never a person.")
    seed_id = models.BigIntegerField(null=True, help_text="The one that seeded its causal graph; purged with it.")
    added_in = models.PositiveIntegerField()
    removed_in = models.PositiveIntegerField(null=True)
    staging = models.UUIDField(null=True, help_text="Set until its import puts it in a version.")

    objects = ShouldKnowQuerySet.as_manager()

    class Meta:
        ordering = ["id"]
        indexes = [
            models.Index(fields=["sample", "removed_in", "added_in"], name="should_knows_by_version"),
            staging_index("staged_should_knows"),
        ]


class SampleGraphQuerySet(models.QuerySet["SampleGraph"]):
    def of(self, dataset: Dataset) -> "SampleGraphQuerySet":
        return self.filter(sample__dataset=dataset)

    def approved(self) -> "SampleGraphQuerySet":
        return self.filter(approved_at__isnull=False)

    def protected(self) -> "SampleGraphQuerySet":
        """All but a model's untouched drafts, which can be made again."""
        return self.exclude(origin=SampleGraph.Origin.DRAFTED, edited_at=None, approved_at=None)


class SampleGraph(models.Model):
    """A sample's present causal graph. It changes through annotation.graphs.causal.storing."""

    class Origin(models.TextChoices):
        DRAFTED = "drafted", "drafted by a model"
        SEEDED = "seeded", "seeded from SHOULD-KNOWs"
        IMPORTED = "imported", "imported"
        WRITTEN = "written", "written in review"

    class Standing(models.TextChoices):
        MODEL = "model-labelled", "model-labelled"
        UNAPPROVED = "unapproved", "not yet approved"
        APPROVED = "approved", "approved"

    BY_PEOPLE = (Origin.SEEDED, Origin.WRITTEN)

    sample = models.OneToOneField(Sample, models.CASCADE, primary_key=True, related_name="causal_graph")
    content = models.JSONField(help_text="As CausalGraph.as_json gives it.")
    parts = models.JSONField(null=True, help_text="Once seeded or edited: the content, as items with lasting ids.")
    revision = models.PositiveIntegerField(default=1, help_text="Rises whenever the content or the rung changes.")
    origin = models.CharField(max_length=8, choices=Origin)
    drafted_by = models.TextField(blank=True, help_text="The model that drafted it. Edits and exports keep this.")
    source = models.TextField(blank=True, help_text="The file or the build that it came from; never a person.")
    rung = models.CharField(max_length=16, choices=[(rung, rung) for rung in RUNGS], blank=True)
    sufficient = models.BooleanField(
        null=True, help_text="Whether a model that saw only the graph reached the answer. Unset if that is untested."
    )
    edited_at = models.DateTimeField(null=True)
    edited_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    approved_at = models.DateTimeField(null=True)
    approved_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    imported = models.CharField(max_length=64, blank=True, help_text="A digest of what a file last gave it.")
    claimed_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    claimed_until = models.DateTimeField(null=True)
    changed_at = models.DateTimeField(auto_now=True)

    objects = SampleGraphQuerySet.as_manager()

    class Meta:
        ordering = ["sample_id"]

    def __str__(self) -> str:
        return f"Causal graph of sample {self.sample_id}"

    def get_absolute_url(self) -> str:
        return reverse("causal:graph", args=[self.pk])

    @property
    def graph(self) -> CausalGraph:
        return CausalGraph.from_json(self.content)

    @property
    def standing(self) -> "SampleGraph.Standing":
        """A graph that people seeded or wrote is not credited to a model."""
        if self.approved_at:
            return self.Standing.APPROVED
        return self.Standing.UNAPPROVED if self.origin in self.BY_PEOPLE else self.Standing.MODEL

    @property
    def is_protected(self) -> bool:
        return bool(self.origin != self.Origin.DRAFTED or self.edited_at or self.approved_at)
