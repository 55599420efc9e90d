import uuid

from django.db import models

from annotation.datasets.models import Sample


class Workspace(models.Model):
    """Where an unfinished import keeps its files. Its id marks the rows that it has staged."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.folder

    @property
    def folder(self) -> str:
        return f"imports/{self.pk}/"


class ImportedGraph(models.Model):
    """The triplets that a sample last got from a file, so that the same file never undoes later work."""

    sample = models.ForeignKey(Sample, models.CASCADE, related_name="+", db_index=False)
    curated = models.BooleanField()
    fingerprint = models.CharField(max_length=64)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["sample", "curated"], name="one_imported_graph_per_kind")]

    def __str__(self) -> str:
        return self.fingerprint
