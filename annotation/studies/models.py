import secrets
from datetime import datetime
from decimal import Decimal

from django.conf import settings
from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models
from django.urls import reverse

from annotation.datasets.models import Dataset, Label, Sample
from annotation.graphs.models import Candidate, TripletFields
from annotation.graphs.triplets import MAX_LABEL_LENGTH

DEFAULT_CONSENT = """\
You will look at photos, each with a question, and say which statements about them are true and help to answer it. \
Researchers will use this to study how AI models understand pictures.

We record your answers and how long they take. If you come from Prolific, we also keep your Prolific ID in order to \
pay you. Your answers may be published, under a random pseudonym and never with your ID.

Taking part is voluntary, and you must be 18 or older. You may skip a photo that you would rather not see. You may \
withdraw at any time without giving a reason, and we will then delete your answers and your ID."""

_UNMISTAKABLE = "ACDEFHJKMNPRTUVWXY3479"


def new_secret() -> str:
    return secrets.token_hex(16)


def new_code() -> str:
    return "".join(secrets.choice(_UNMISTAKABLE) for _ in range(8))


def new_pseudonym() -> str:
    return f"P-{new_code()}"


def _between(least: int, most: int) -> list[MinValueValidator | MaxValueValidator]:
    return [MinValueValidator(least), MaxValueValidator(most)]


_CODE = [RegexValidator(r"\A[A-Za-z0-9_-]+\Z", "Use only letters, digits, - and _.")]


class Study(models.Model):
    class Tasks(models.TextChoices):
        BOTH = "both", "Verification, then expansion"
        VERIFY = "verify", "Verification only"
        EXPAND = "expand", "Expansion only"
        RATE = "rate", "Rating causal graphs"

    class Currency(models.TextChoices):
        GBP = "GBP", "£"
        USD = "USD", "$"

    CODE_FIELDS = ("completed_code", "declined_code", "failed_check_code", "full_code")

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="studies")
    name = models.CharField(max_length=120, blank=True, help_text="Participants do not see it.")
    key = models.CharField(max_length=32, default=new_secret, editable=False)
    task_kinds = models.CharField("tasks", max_length=8, choices=Tasks, default=Tasks.BOTH)
    only_unfinished = models.BooleanField("leave out samples that an earlier study finished", default=True)
    graphs_to_rate = models.PositiveIntegerField(
        null=True, blank=True, validators=_between(1, 10**6), help_text="Drawn at random. By default, all."
    )
    samples_per_person = models.PositiveIntegerField(default=5, validators=_between(1, 1000))
    people_per_sample = models.PositiveIntegerField(
        default=1, validators=_between(1, 20), help_text="With two or more, only disputes go to review."
    )
    show_answer = models.BooleanField("show the reference answer beside the question", default=False)
    attention_checks = models.PositiveIntegerField(default=2, validators=_between(0, 4), help_text="For each person.")
    lease_minutes = models.PositiveIntegerField(
        "idle minutes allowed", default=20, validators=_between(2, 1440), help_text="Then the task passes on."
    )
    consent_text = models.TextField(default=DEFAULT_CONSENT, max_length=20_000)
    contact = models.EmailField("contact address", blank=True, help_text="Participants see it on every page.")
    prolific_only = models.BooleanField("admit only people who arrive from Prolific", default=False)
    completed_code = models.CharField("finished", max_length=32, default=new_code, validators=_CODE)
    declined_code = models.CharField("no consent", max_length=32, default=new_code, validators=_CODE)
    failed_check_code = models.CharField("failed the check", max_length=32, default=new_code, validators=_CODE)
    full_code = models.CharField("study full", max_length=32, default=new_code, validators=_CODE)
    estimated_minutes = models.PositiveIntegerField(default=15, validators=_between(1, 600))
    reward = models.DecimalField(max_digits=6, decimal_places=2, default=Decimal(0), validators=_between(0, 1000))
    currency = models.CharField(max_length=3, choices=Currency, default=Currency.GBP)
    is_open = models.BooleanField(default=True)
    candidate_count = models.PositiveIntegerField(default=0, editable=False)
    withdrawals = models.PositiveIntegerField(default=0, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]
        verbose_name_plural = "studies"

    def __str__(self) -> str:
        return self.name or f"Study {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("review:dashboard", args=[self.pk])

    @property
    def kinds(self) -> list[str]:
        return [Task.Kind.VERIFY, Task.Kind.EXPAND] if self.task_kinds == self.Tasks.BOTH else [self.task_kinds]

    @property
    def is_rating(self) -> bool:
        return self.task_kinds == self.Tasks.RATE

    @property
    def home_path(self) -> str:
        return reverse("studies:participate", args=[self.pk])

    @property
    def participant_path(self) -> str:
        # Secrets travel in the query, since Django logs the path of a failed request.
        return f"{self.home_path}?key={self.key}"

    @property
    def participant_url(self) -> str:
        return f"{settings.PUBLIC_URL}{self.participant_path}"


class Task(models.Model):
    """One kind of work on one sample, for `places` people."""

    class Kind(models.TextChoices):
        VERIFY = "verify", "verification"
        EXPAND = "expand", "expansion"
        RATE = "rate", "rating"

    study = models.ForeignKey(Study, models.CASCADE, related_name="tasks")
    sample = models.ForeignKey(Sample, models.CASCADE, related_name="tasks")
    kind = models.CharField(max_length=8, choices=Kind)
    position = models.PositiveIntegerField()
    places = models.PositiveIntegerField()
    missing = models.PositiveIntegerField(help_text="The places that no counted work fills yet.")
    waits_for = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")
    candidate_ids = models.JSONField(default=list, help_text="Fixed, so that new candidates disturb no open work.")
    gold = models.JSONField(null=True, help_text="A gold task's triplets, each with whether it should be kept.")
    graph = models.JSONField(null=True, help_text="The parts of the causal graph to rate, as the study found them.")
    graph_digest = models.CharField(max_length=32, blank=True)
    purged = models.BooleanField(default=False, help_text="A withdrawal took parts out of its graph, and so ended it.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "sample", "kind"], name="one_task_per_kind")]
        indexes = [
            models.Index(fields=["study", "position", "id"], condition=models.Q(missing__gt=0), name="unfinished"),
            models.Index(fields=["study", "places"], name="task_places"),
        ]

    def __str__(self) -> str:
        return f"{self.get_kind_display()} of sample {self.sample_id}"


class ParticipantQuerySet(models.QuerySet["Participant"]):
    def real(self) -> "ParticipantQuerySet":
        return self.exclude(standing=Participant.Standing.PREVIEW)


class Participant(models.Model):
    class Stage(models.TextChoices):
        CONSENT = "consent", "arrived"
        TUTORIAL = "tutorial", "in the tutorial"
        WORKING = "working", "working"
        FINISHED = "finished", "finished"
        DECLINED = "declined", "declined"
        FAILED_CHECK = "failed_check", "failed the check"
        FULL = "full", "found it full"

    class Standing(models.TextChoices):
        NORMAL = "normal", "counted"
        HELD = "held", "held for a decision"
        KEPT = "kept", "counted by an admin's decision"
        EXCLUDED = "excluded", "excluded"
        PREVIEW = "preview", "preview"

    COUNTED = (Standing.NORMAL, Standing.KEPT)

    study = models.ForeignKey(Study, models.CASCADE, related_name="participants")
    pseudonym = models.CharField(max_length=16, default=new_pseudonym, unique=True)
    secret = models.CharField(max_length=32, default=new_secret, unique=True)
    from_prolific = models.BooleanField(default=False)
    external_id = models.CharField(max_length=64, blank=True, db_index=True, help_text="Their id on Prolific.")
    stage = models.CharField(max_length=16, choices=Stage, default=Stage.CONSENT)
    standing = models.CharField(max_length=16, choices=Standing, default=Standing.NORMAL)
    quota = models.PositiveIntegerField(help_text="How many samples they were asked for.")
    consented_to = models.TextField(blank=True)
    consented_at = models.DateTimeField(null=True)
    failed_tries = models.PositiveIntegerField(default=0, help_text="At the comprehension check.")
    attention = models.JSONField(default=list, help_text="Whether they passed each attention check so far.")
    feedback = models.TextField(blank=True)
    arrived_at = models.DateTimeField(auto_now_add=True)
    ended_at = models.DateTimeField(null=True)

    objects = ParticipantQuerySet.as_manager()

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.pseudonym

    @property
    def is_preview(self) -> bool:
        return self.standing == self.Standing.PREVIEW

    @property
    def is_counted(self) -> bool:
        return self.standing in self.COUNTED

    @property
    def private_url(self) -> str:
        return f"{settings.PUBLIC_URL}{reverse('studies:private', args=[self.study_id])}?secret={self.secret}"

    @property
    def minutes(self) -> float | None:
        """From arriving to finishing."""
        if self.stage != self.Stage.FINISHED or not self.ended_at:
            return None
        return (self.ended_at - self.arrived_at).total_seconds() / 60


def is_counted(path: str = "") -> models.Q:
    """The work that fills places and that SHOULD-KNOWs rest on. `path` leads from another model to an assignment."""
    rules = {
        "status": Assignment.Status.SUBMITTED,
        "participant__standing__in": Participant.COUNTED,
        "task__gold__isnull": True,
    }
    return models.Q(**{path + name: value for name, value in rules.items()})


class AssignmentQuerySet(models.QuerySet["Assignment"]):
    def counted(self) -> "AssignmentQuerySet":
        return self.filter(is_counted())


class Assignment(models.Model):
    class Status(models.TextChoices):
        OPEN = "open"
        SUBMITTED = "submitted"
        REPORTED = "reported"

    task = models.ForeignKey(Task, models.CASCADE, related_name="assignments")
    participant = models.ForeignKey(Participant, models.CASCADE, related_name="assignments")
    status = models.CharField(max_length=16, choices=Status, default=Status.OPEN)
    leased_until = models.DateTimeField(null=True, help_text="Until then it holds one of the task's places.")
    draft = models.JSONField(default=dict, help_text="Each item's version and value.")
    active_at = models.DateTimeField(null=True, help_text="Unset until the participant has seen it.")
    seconds = models.FloatField(default=0, help_text="Time on task, with long pauses cut short.")
    submitted_at = models.DateTimeField(null=True)
    late = models.BooleanField(default=False)
    gold_score = models.FloatField(null=True)

    objects = AssignmentQuerySet.as_manager()

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(fields=["task", "participant"], name="one_assignment_per_task"),
            models.UniqueConstraint(fields=["participant"], condition=models.Q(status="open"), name="one_open_task"),
        ]

    def __str__(self) -> str:
        return f"Assignment {self.pk}"

    def holds_place(self, at: datetime) -> bool:
        return self.leased_until is not None and self.leased_until > at


class Judgement(TripletFields):
    """One triplet as a participant handed it in. Never changed; only a withdrawal deletes it."""

    class Verdict(models.TextChoices):
        KEEP = "keep", "kept"
        IRRELEVANT = "irrelevant", "not relevant"
        WRONG = "wrong", "wrong"
        ADDED = "added", "added"

    assignment = models.ForeignKey(Assignment, models.CASCADE, related_name="judgements")
    candidate = models.ForeignKey(Candidate, models.CASCADE, null=True, related_name="judgements")
    verdict = models.CharField(max_length=16, choices=Verdict)

    class Meta:
        ordering = ["id"]


class Rating(models.Model):
    """How far a participant agreed with one statement about their task's graph. Only a withdrawal deletes it."""

    class Level(models.TextChoices):
        OBJECTS = "objects", "objects"
        ATTRIBUTES = "attributes", "attributes"
        RELATIONS = "relations", "relations"

    class Criterion(models.TextChoices):
        CORRECTNESS = "correctness", "correctness"
        RELEVANCE = "relevance", "relevance"
        SUFFICIENCY = "sufficiency", "sufficiency"
        ASSUMPTION = "assumption", "strength of assumption"

    class Score(models.IntegerChoices):
        STRONGLY_DISAGREE = 1, "strongly disagree"
        DISAGREE = 2, "disagree"
        NEITHER = 3, "neither"
        AGREE = 4, "agree"
        STRONGLY_AGREE = 5, "strongly agree"

    assignment = models.ForeignKey(Assignment, models.CASCADE, related_name="ratings")
    level = models.CharField(max_length=16, choices=Level)
    criterion = models.CharField(max_length=16, choices=Criterion)
    score = models.PositiveSmallIntegerField(choices=Score)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.get_criterion_display()} of the {self.level}"


class Report(models.Model):
    """While it is open, its study gives the sample to nobody."""

    class Reason(models.TextChoices):
        BROKEN = "broken", "The photo or the question is broken"
        OFFENSIVE = "offensive", "It is offensive or upsetting"
        OTHER = "other", "Something else"

    assignment = models.OneToOneField(Assignment, models.CASCADE, related_name="report")
    reason = models.CharField(max_length=16, choices=Reason)
    details = models.TextField(blank=True, max_length=2000)
    is_open = models.BooleanField(default=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.get_reason_display()


class ApprovedLabel(models.Model):
    """A label outside the vocabulary that passed review. It goes when its sample's SHOULD-KNOWs lose it."""

    sample = models.ForeignKey(Sample, models.CASCADE, related_name="+")
    kind = models.CharField(max_length=8, choices=Label.Kind)
    text = models.CharField(max_length=MAX_LABEL_LENGTH)

    def __str__(self) -> str:
        return self.text
