from functools import cached_property
from string import ascii_uppercase

from django.db import models
from django.urls import reverse

from annotation.datasets.models import Dataset, Sample
from annotation.graphs.causal.values import CausalGraph
from annotation.jobs.models import Job
from diagnosis.reasoning.options import BuildOptions, EvaluationOptions
from diagnosis.runs.models import BaseRun


class Build(BaseRun):
    """One model drafts causal graphs for one dataset."""

    noun = "build"

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="builds")
    job = models.OneToOneField(Job, models.PROTECT, null=True, related_name="+")
    method = models.JSONField(help_text="The prompts and thresholds.")
    protected = models.PositiveIntegerField(help_text="Samples passed over, since their graphs are people's work.")

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"Build {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("reasoning:build", args=[self.pk])

    @cached_property
    def options(self) -> BuildOptions:
        return BuildOptions(**self.launched_with)


class Draft(models.Model):
    """One sample's way through a build. Its graphs are as `CausalGraph.as_json` gives them."""

    class Outcome(models.TextChoices):
        MINIMAL = "minimal", "Pruned to a minimal graph"
        INSUFFICIENT = "insufficient", "Never sufficient, so kept whole"
        GUESSABLE = "guessable", "Answered as well with no graph, so kept whole"
        UNTESTED = "untested", "No short reference answer to prune by, so kept whole"
        PROTECTED = "protected", "Not stored: someone worked on the sample's graph meanwhile"
        EMPTY = "empty", "Nothing was left to make a graph"
        FILTERED = "filtered", "Left out: the question needs no reasoning"

    build = models.ForeignKey(Build, models.CASCADE, related_name="items")
    sample = models.ForeignKey(Sample, models.CASCADE, related_name="+")
    finished = models.BooleanField(default=False)
    outcome = models.CharField(max_length=16, choices=Outcome, blank=True)
    question_kind = models.CharField(max_length=16, blank=True)
    rung = models.CharField(max_length=16, blank=True)
    conversation = models.JSONField(default=list)
    drafted = models.JSONField(null=True)
    grounded = models.JSONField(null=True)
    final = models.JSONField(null=True)
    drafted_size = models.PositiveIntegerField(null=True)
    grounded_size = models.PositiveIntegerField(null=True)
    final_size = models.PositiveIntegerField(null=True)
    readings = models.JSONField(default=dict, help_text="What the language model answered, by what it was shown.")

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["build", "sample"], name="one_draft_per_sample")]

    def __str__(self) -> str:
        return f"Draft {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("reasoning:draft", args=[self.build_id, self.sample_id])


class Removal(models.Model):
    class Stage(models.IntegerChoices):
        FILTER = 1, "Filtering"
        DRAFT = 2, "Drafting"
        GROUND = 3, "Grounding"
        PRUNE = 4, "Pruning"

    draft = models.ForeignKey(Draft, models.CASCADE, related_name="removals")
    stage = models.PositiveSmallIntegerField(choices=Stage)
    kind = models.CharField(max_length=16, help_text="question, sentence, object, attribute, relation or assumption.")
    text = models.TextField()
    reason = models.CharField(max_length=200)
    score = models.FloatField(null=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.text


class Evaluation(BaseRun):
    """One model's reasoning, scored against one dataset's causal graphs."""

    noun = "evaluation"

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="evaluations")
    job = models.OneToOneField(Job, models.PROTECT, null=True, related_name="+")
    method = models.JSONField(help_text="The prompts and thresholds.")
    split_sizes = models.JSONField(help_text="How many samples with graphs each split has.")
    without_graph = models.PositiveIntegerField()
    examples = models.JSONField(help_text="Each one's id and text.")

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"Evaluation {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("reasoning:evaluation", args=[self.pk])

    @cached_property
    def options(self) -> EvaluationOptions:
        return EvaluationOptions(**self.launched_with)


class Case(models.Model):
    """One scored sample, with copies of the graphs as they were at the launch. A withdrawal can empty those."""

    evaluation = models.ForeignKey(Evaluation, models.CASCADE, related_name="items")
    sample = models.ForeignKey(Sample, models.CASCADE, related_name="+")
    finished = models.BooleanField(default=False)
    split = models.CharField(max_length=16)
    content = models.JSONField(null=True)
    origin = models.CharField(max_length=16)
    standing = models.CharField(max_length=16)
    own_draft = models.BooleanField(help_text="The model under test drafted the graph.")
    spells_out = models.BooleanField(null=True, help_text="The graph has the words of the right answer.")
    lender = models.ForeignKey(Sample, models.CASCADE, related_name="+", help_text="Whose graph the control shows.")
    lent_content = models.JSONField(null=True)
    lent_origin = models.CharField(max_length=16)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["evaluation", "sample"], name="one_case_per_sample")]

    def __str__(self) -> str:
        return f"Case {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("reasoning:case", args=[self.evaluation_id, self.sample_id])

    @cached_property
    def graph(self) -> CausalGraph:
        return CausalGraph.from_json(self.content) if self.content else CausalGraph()

    @cached_property
    def lent_graph(self) -> CausalGraph:
        return CausalGraph.from_json(self.lent_content) if self.lent_content else CausalGraph()

    def origin_shown(self, setting: str) -> str | None:
        """Of the graph in this setting's prompt, if it has one."""
        origins = {Reasoning.Setting.GRAPH.value: self.origin, Reasoning.Setting.CONTROL.value: self.lent_origin}
        return origins.get(setting)


class Reasoning(models.Model):
    """What the model said in one setting. Every setting is scored against the sample's own graph."""

    class Setting(models.TextChoices):
        ZERO_SHOT = "zero_shot", "Zero-shot"
        IN_CONTEXT = "in_context", "In-context"
        GRAPH = "graph", "Graph"
        CONTROL = "control", "Control"

    case = models.ForeignKey(Case, models.CASCADE, related_name="reasonings", db_index=False)
    setting = models.CharField(max_length=16, choices=Setting)
    ca = models.FloatField(null=True)
    ci = models.FloatField(null=True)
    qa = models.FloatField(null=True)
    bleu = models.FloatField(null=True)
    rouge = models.FloatField(null=True)
    text = models.TextField()
    reply_key = models.CharField(max_length=64, help_text="Of the stored reply that the text comes from.")
    answer = models.TextField()
    parsed_answer = models.TextField(null=True)  # noqa: DJ001
    triplets = models.JSONField(default=list, help_text="In the graph's order: is it identified, and by which words.")
    criteria = models.JSONField(default=dict, help_text="The probability of the judge's yes to each.")

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["case", "setting"], name="one_reasoning_per_setting")]

    def __str__(self) -> str:
        return self.text

    @property
    def chosen_option(self) -> str:
        choices = self.case.sample.choices
        return choices[ascii_uppercase.index(self.parsed_answer)] if choices and self.parsed_answer else ""


SETTINGS = dict(Reasoning.Setting.choices)
SCORES = {"ca": "Causal attribution", "ci": "Causal inference", "qa": "Accuracy", "bleu": "BLEU", "rouge": "ROUGE-L"}
