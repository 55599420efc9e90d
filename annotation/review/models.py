from django.conf import settings
from django.db import models
from django.urls import reverse

from annotation.datasets.models import Dataset, Sample
from annotation.graphs.models import ShouldKnow, TripletFields
from annotation.graphs.triplets import MAX_LABEL_LENGTH


class Review(models.Model):
    """Where a sample's curation stands, over all studies. `settle` derives all but the approval and the claim."""

    class Status(models.TextChoices):
        PENDING = "pending", "to review"
        COLLECTING = "collecting", "still collecting"
        APPROVED = "approved", "approved"

    sample = models.OneToOneField(Sample, models.CASCADE, primary_key=True, related_name="review")
    status = models.CharField(max_length=16, choices=Status, default=Status.COLLECTING)
    doubt = models.FloatField(default=0)
    reasons = models.JSONField(default=list, help_text="What a reviewer should look at.")
    approved_at = models.DateTimeField(null=True, help_text="From then on, its settled triplets are SHOULD-KNOWs.")
    approved_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    claimed_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    claimed_until = models.DateTimeField(null=True)

    judged = models.PositiveIntegerField(default=0, help_text="Candidates with a verdict.")
    verified = models.PositiveIntegerField(default=0, help_text="Candidates that participants kept.")
    added = models.PositiveIntegerField(default=0, help_text="Triplets that participants added.")
    edited = models.PositiveIntegerField(default=0, help_text="Triplets that reviewers changed, added or overruled.")
    kept = models.PositiveIntegerField(default=0, help_text="Triplets that review leaves.")
    vote_splits = models.JSONField(default=list, help_text="Each way that verdicts split, and on how many candidates.")
    tallies = models.JSONField(default=dict, help_text="How often peers and reviewers agreed with each participant.")

    class Meta:
        ordering = ["-doubt", "sample_id"]
        indexes = [models.Index(fields=["status", "-doubt", "sample"], name="review_queue")]

    def __str__(self) -> str:
        return f"Review of sample {self.sample_id}"

    def get_absolute_url(self) -> str:
        return reverse("review:sample", args=[self.pk])


class Decision(TripletFields):
    """One step in a sample's history. An entry's latest decision holds."""

    class Action(models.TextChoices):
        ACCEPT = "accept", "accepted"
        EDIT = "edit", "edited"
        ADD = "add", "added"
        REJECT = "reject", "rejected"
        UNDO = "undo", "took back the decision on"

    sample = models.ForeignKey(Sample, models.CASCADE, related_name="decisions")
    key = models.CharField(max_length=40, help_text="The entry that it decides.")
    version = models.CharField(max_length=40)
    action = models.CharField(max_length=8, choices=Action)
    judgement_ids = models.JSONField(default=list, help_text="Those that spoke for the triplet at the time.")
    reviewer = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["id"]


class Mending(models.Model):
    """A misspelt label that reads as another throughout a dataset's curation, in work to come as well."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="mendings")
    old = models.CharField(max_length=MAX_LABEL_LENGTH)
    new = models.CharField(max_length=MAX_LABEL_LENGTH)
    reviewer = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    undone_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"“{self.old}” to “{self.new}”"


class Provenance(models.Model):
    """Marks a SHOULD-KNOW that review made. Review leaves all others alone."""

    should_know = models.OneToOneField(ShouldKnow, models.CASCADE, primary_key=True, related_name="provenance")
    judgement_ids = models.JSONField(default=list, help_text="All that it has ever rested on.")

    def __str__(self) -> str:
        return f"Provenance of {self.pk}"


class GraphStep(models.Model):
    """One step in the history of a sample's causal graph. It holds no content, so a withdrawal need not reach it."""

    class Action(models.TextChoices):
        EDIT = "edit", "edited it"
        APPROVE = "approve", "approved it"
        UNAPPROVE = "unapprove", "took the approval back"

    sample = models.ForeignKey(Sample, models.CASCADE, related_name="graph_steps")
    action = models.CharField(max_length=16, choices=Action)
    reviewer = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    made_at = models.DateTimeField(auto_now=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.reviewer or 'A former member'} {self.get_action_display()}"
