from django.db import models


class StoredReply(models.Model):
    """What a model said, under a digest of everything that could change it."""

    key = models.CharField(max_length=64, primary_key=True)
    text = models.TextField()
    cut_off = models.BooleanField()
    tokens = models.JSONField()
    target_logprobs = models.JSONField()

    def __str__(self) -> str:
        return self.key


class StoredEmbedding(models.Model):
    """A text's vector, under a digest of the text and the model's revision."""

    key = models.CharField(max_length=64, primary_key=True)
    vector = models.BinaryField()

    def __str__(self) -> str:
        return self.key


class PromptSet(models.Model):
    """An admin's own wording. A run keeps a copy, so that editing a set changes no past run."""

    name = models.SlugField(unique=True)
    texts = models.JSONField()

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name
