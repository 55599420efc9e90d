from django.db import models
from django.urls import reverse


def staging_index(name: str) -> models.Index:
    return models.Index(fields=["staging"], condition=models.Q(staging__isnull=False), name=name)


class PublishedDatasets(models.Manager["Dataset"]):
    def get_queryset(self) -> models.QuerySet["Dataset"]:
        return super().get_queryset().filter(staging__isnull=True)


class Dataset(models.Model):
    name = models.CharField(max_length=100, unique=True)
    description = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
    staging = models.UUIDField(null=True, editable=False, help_text="Set until its first import is complete.")

    objects = PublishedDatasets()
    with_staged = models.Manager["Dataset"]()

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("datasets:detail", args=[self.pk])


class Image(models.Model):
    """Upright RGB pixels, stored once. Every box is in these pixels."""

    digest = models.CharField(max_length=64, primary_key=True)
    width = models.PositiveIntegerField()
    height = models.PositiveIntegerField()
    extension = models.CharField(max_length=3, default="png")

    def __str__(self) -> str:
        return self.digest

    def get_absolute_url(self) -> str:
        return reverse("datasets:image", args=[self.digest])


class PublishedSamples(models.Manager["Sample"]):
    def get_queryset(self) -> models.QuerySet["Sample"]:
        return super().get_queryset().filter(staging__isnull=True)

    def usable(self) -> models.QuerySet["Sample"]:
        """Those that studies and runs take."""
        return self.filter(screened_out=False)


class Sample(models.Model):
    class Kind(models.TextChoices):
        CHOICE = "choice"
        SHORT = "short"
        OPEN = "open"

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="samples")
    key = models.CharField(max_length=200, help_text="The `id` in users' files.")
    image = models.ForeignKey(Image, models.PROTECT, related_name="samples")
    image_name = models.TextField(blank=True, help_text="The photo's path at import, by which scene graphs find it.")
    question = models.TextField()
    kind = models.CharField(max_length=8, choices=Kind)
    choices = models.JSONField(default=list)
    answers = models.JSONField(default=list, help_text="For a choice, the right option's text.")
    category = models.CharField(max_length=200, blank=True)
    rationales = models.JSONField(default=list)
    credit = models.TextField(blank=True, help_text="Whose photo it is.")
    screened_out = models.BooleanField(default=False)
    staging = models.UUIDField(null=True, help_text="Set until the import that brings it is complete.")

    objects = PublishedSamples()
    with_staged = models.Manager["Sample"]()

    class Meta:
        ordering = ["id"]
        indexes = [staging_index("staged_samples")]
        constraints = [
            models.UniqueConstraint(
                fields=["dataset", "key"], condition=models.Q(staging__isnull=True), name="one_sample_per_key"
            )
        ]

    def __str__(self) -> str:
        return self.key

    def get_absolute_url(self) -> str:
        return reverse("datasets:sample", args=[self.pk])

    @property
    def reference_answer(self) -> str:
        return max(self.answers, key=self.answers.count, default="")


class Label(models.Model):
    """A label that autocomplete suggests, beside those that ship with DiaVLo."""

    class Kind(models.TextChoices):
        CONCEPT = "concept"
        RELATION = "relation"

    kind = models.CharField(max_length=8, choices=Kind)
    text = models.CharField(max_length=200)
    count = models.PositiveIntegerField(default=1)
    changed_at = models.DateTimeField(auto_now=True, db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["kind", "text"], name="one_label_per_text")]

    def __str__(self) -> str:
        return self.text
