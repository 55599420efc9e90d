from django.db import models

from annotation.studies.models import Participant, Study


class Listing(models.Model):
    """A study's counterpart on Prolific."""

    study = models.OneToOneField(Study, models.CASCADE, primary_key=True, related_name="listing")
    prolific_id = models.CharField(max_length=64, blank=True, help_text="Empty while its draft is being made.")
    signed = models.BooleanField(default=False)
    workspace_id = models.CharField(max_length=64, blank=True)
    status = models.CharField(max_length=32, blank=True)
    synced_at = models.DateTimeField(null=True)
    strangers = models.PositiveIntegerField(default=0, help_text="Submissions awaiting review that are unknown here.")

    def __str__(self) -> str:
        return self.prolific_id


class Submission(models.Model):
    """One person's go at a study. Prolific lists more statuses than these, and any is stored."""

    AWAITING_REVIEW = "AWAITING REVIEW"
    RETURN_REQUESTED = "RETURN REQUESTED"
    """Our own. Prolific keeps it awaiting review, with a mark."""
    TIMED_OUT = "TIMED-OUT"
    UNDECIDED = (AWAITING_REVIEW, RETURN_REQUESTED)
    PAID = ("APPROVED", "PARTIALLY APPROVED")
    GIVEN_UP = ("RETURNED", "REJECTED")
    SETTLED = (*PAID, *GIVEN_UP, TIMED_OUT, "SCREENED OUT")

    participant = models.OneToOneField(Participant, models.CASCADE, primary_key=True, related_name="submission")
    study = models.ForeignKey(Study, models.CASCADE, related_name="submissions")
    prolific_id = models.CharField(max_length=64)
    status = models.CharField(max_length=32, blank=True, help_text="Empty until a sync.")

    class Meta:
        ordering = ["participant_id"]
        constraints = [models.UniqueConstraint(fields=["study", "prolific_id"], name="one_participant_per_submission")]

    def __str__(self) -> str:
        return f"Submission of participant {self.pk}"
