import uuid

from django.conf import settings
from django.db import models
from django.urls import reverse

from annotation.datasets.models import Dataset, Sample
from annotation.jobs.models import Job


class Workspace(models.Model):
    """Where an unfinished import keeps its files. Its id marks the rows that it has staged."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.folder

    @property
    def folder(self) -> str:
        return f"imports/{self.pk}/"


class Upload(models.Model):
    """An import by page or API. It is checked first, and stored once confirmed."""

    class Kind(models.TextChoices):
        SAMPLES = "samples"
        GRAPHS = "graphs"

    class State(models.TextChoices):
        CHECKING = "checking"
        READY = "ready"
        FAULTY = "faulty"
        STORING = "storing"
        DONE = "done"
        FAILED = "failed"
        DISCARDED = "discarded"

    WORKING = (State.CHECKING, State.STORING)
    WAITING = (State.READY, State.FAULTY)

    kind = models.CharField(max_length=8, choices=Kind)
    dataset_name = models.CharField(max_length=100)
    dataset = models.ForeignKey(Dataset, models.SET_NULL, null=True, related_name="+")
    files = models.JSONField(default=list, help_text="Paths in the workspace.")
    images = models.JSONField(default=list)
    options = models.JSONField()
    preview = models.BooleanField(help_text="Wait for a confirmation even if all is well.")
    state = models.CharField(max_length=16, choices=State, default=State.CHECKING)
    report = models.JSONField(null=True)
    photos_to_store = models.JSONField(default=list)
    workspace = models.OneToOneField(Workspace, models.SET_NULL, null=True, related_name="+")
    job = models.ForeignKey(Job, models.PROTECT, null=True, related_name="+")
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"Import into {self.dataset_name}"

    def get_absolute_url(self) -> str:
        return reverse("transfer:upload", args=[self.pk])

    @property
    def file_names(self) -> list[str]:
        return [path.rpartition("/")[2] for path in self.files]

    @property
    def error(self) -> str:
        return self.job.error if self.job else ""

    @property
    def status(self) -> str:
        """The state, allowing for a job that broke down and for files that have expired."""
        if self.state in self.WORKING and self.error:
            return self.State.FAILED
        if self.state in self.WORKING + self.WAITING and self.workspace_id is None:
            return self.State.DISCARDED
        return self.state


class UploadedPhoto(models.Model):
    """What checking found of one of an upload's photos."""

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="photos")
    number = models.PositiveIntegerField()
    image = models.JSONField(null=True, help_text="The fields of its Image.")
    problem = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"Photo {self.number}"


class ImportedGraph(models.Model):
    """The triplets that a sample last got from a file, so that the same file never undoes later work."""

    sample = models.ForeignKey(Sample, models.CASCADE, related_name="+", db_index=False)
    curated = models.BooleanField()
    fingerprint = models.CharField(max_length=64)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["sample", "curated"], name="one_imported_graph_per_kind")]

    def __str__(self) -> str:
        return self.fingerprint
