from functools import cached_property

from django.db import models

from annotation.jobs.stages import Stage


class Job(models.Model):
    class Status(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    class Priority(models.IntegerChoices):
        SHORT = 0
        LONG = 1

    ACTIVE = (Status.QUEUED, Status.RUNNING)

    title = models.TextField()
    parameters = models.JSONField(default=dict)
    plan = models.JSONField()
    priority = models.SmallIntegerField(choices=Priority)
    status = models.CharField(max_length=16, choices=Status, default=Status.QUEUED, db_index=True)
    error = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
    queued_at = models.DateTimeField(auto_now_add=True)
    finished_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.title

    @cached_property
    def stages(self) -> list[Stage]:
        return [Stage(**stage) for stage in self.plan]

    @property
    def active(self) -> bool:
        return self.status in self.ACTIVE


class Step(models.Model):
    """One stage of a job, for one item."""

    class Status(models.TextChoices):
        BLOCKED = "blocked"
        PENDING = "pending"
        LEASED = "leased"
        DONE = "done"
        FAILED = "failed"

    OPEN = (Status.PENDING, Status.LEASED)

    job = models.ForeignKey(Job, models.CASCADE, related_name="steps", db_index=False)
    stage = models.CharField(max_length=40)
    item = models.BigIntegerField()
    status = models.CharField(max_length=16, choices=Status)
    attempts = models.PositiveSmallIntegerField(default=0)
    lease = models.UUIDField(null=True, db_index=True)
    leased_until = models.DateTimeField(null=True, db_index=True)
    seconds = models.FloatField(default=0)
    reason = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["job", "item", "stage"], name="one_step_per_stage_and_item")]
        indexes = [models.Index(fields=["job", "stage", "status", "id"])]

    def __str__(self) -> str:
        return f"{self.stage} of {self.item}"


class Attendance(models.Model):
    """When a worker last said that it serves this queue."""

    queue = models.CharField(max_length=40, primary_key=True)
    seen_at = models.DateTimeField()
    trouble = models.TextField(blank=True, help_text="What keeps it from working.")

    def __str__(self) -> str:
        return self.queue
