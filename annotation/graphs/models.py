from django.conf import settings
from django.db import models

from annotation.datasets.models import Dataset, Sample, staging_index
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

    sample = models.ForeignKey(Sample, models.CASCADE, related_name="should_knows", db_index=False)
    origin = models.CharField(max_length=16, choices=Origin)
    source = models.TextField(blank=True, help_text="The file or the review that it came from; never a person.")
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
