from django.db import models

from annotation.datasets.models import Dataset
from annotation.jobs.models import Job


class Proposing(models.Model):
    """One request for a dataset's candidates. Its job has a step for each image."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="proposings")
    job = models.OneToOneField(Job, models.CASCADE, related_name="proposing")
    profile = models.CharField(max_length=40)
    replace = models.BooleanField(help_text="Whether samples that have candidates get new ones.")
    samples = models.PositiveIntegerField(default=0, help_text="How many have been given candidates so far.")
    empty = models.PositiveIntegerField(default=0, help_text="How many showed no two related things.")

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.job.title
