from django.conf import settings
from django.db import models

from annotation.graphs.models import ShouldKnow
from diagnosis.runs.models import Result, Run

MAX_TAG_LENGTH = 40
MAX_NOTE_LENGTH = 5000


class Digest(models.Model):
    """What pages count, for one block of a run's results. digesting.py makes it again whenever it is missing."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="+", db_index=False)
    block = models.BigIntegerField()
    stamp = models.CharField(max_length=32, help_text="Of the state that the results were in.")
    words = models.JSONField()
    marks = models.BinaryField()
    pairs = models.BinaryField()
    effects = models.BinaryField()
    detections = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "block"], name="one_digest_per_block")]

    def __str__(self) -> str:
        return f"Block {self.block} of run {self.run_id}"


class Tag(models.Model):
    result = models.ForeignKey(Result, models.CASCADE, related_name="tags", db_index=False)
    name = models.CharField(max_length=MAX_TAG_LENGTH)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["result", "name"], name="one_tag_per_name")]

    def __str__(self) -> str:
        return self.name


class Note(models.Model):
    """Notes are added, never edited, so that two researchers cannot overwrite each other."""

    result = models.ForeignKey(Result, models.CASCADE, related_name="notes")
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    text = models.TextField()
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.text


class JudgedPair(models.Model):
    """A researcher's view of whether an RK says what its matched SK says."""

    class Verdict(models.TextChoices):
        SAME = "same", "They say the same"
        RELATED = "related", "They share a concept or a topic"
        UNRELATED = "unrelated", "They are unrelated"

    result = models.ForeignKey(Result, models.CASCADE, related_name="+", db_index=False)
    really_know = models.PositiveIntegerField(help_text="Its position in the result.")
    should_know = models.ForeignKey(ShouldKnow, models.CASCADE, related_name="+")
    verdict = models.CharField(max_length=16, choices=Verdict)
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["result", "really_know", "should_know"], name="one_verdict_per_pair")
        ]

    def __str__(self) -> str:
        return self.verdict
