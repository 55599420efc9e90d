from decimal import Decimal

import django.core.validators
import django.db.models.deletion
from django.db import migrations, models

import annotation.studies.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("datasets", "0001_initial"),
        ("graphs", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Assignment",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "status",
                    models.CharField(
                        choices=[("open", "Open"), ("submitted", "Submitted"), ("reported", "Reported")],
                        default="open",
                        max_length=16,
                    ),
                ),
                (
                    "leased_until",
                    models.DateTimeField(help_text="Until then it holds one of the task's places.", null=True),
                ),
                ("draft", models.JSONField(default=dict, help_text="Each item's version and value.")),
                ("active_at", models.DateTimeField(help_text="Unset until the participant has seen it.", null=True)),
                ("seconds", models.FloatField(default=0, help_text="Time on task, with long pauses cut short.")),
                ("submitted_at", models.DateTimeField(null=True)),
                ("late", models.BooleanField(default=False)),
                ("gold_score", models.FloatField(null=True)),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Participant",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "pseudonym",
                    models.CharField(default=annotation.studies.models.new_pseudonym, max_length=16, unique=True),
                ),
                ("secret", models.CharField(default=annotation.studies.models.new_secret, max_length=32, unique=True)),
                ("from_prolific", models.BooleanField(default=False)),
                (
                    "external_id",
                    models.CharField(blank=True, db_index=True, help_text="Their id on Prolific.", max_length=64),
                ),
                (
                    "stage",
                    models.CharField(
                        choices=[
                            ("consent", "arrived"),
                            ("tutorial", "in the tutorial"),
                            ("working", "working"),
                            ("finished", "finished"),
                            ("declined", "declined"),
                            ("failed_check", "failed the check"),
                            ("full", "found it full"),
                        ],
                        default="consent",
                        max_length=16,
                    ),
                ),
                (
                    "standing",
                    models.CharField(
                        choices=[
                            ("normal", "counted"),
                            ("held", "held for a decision"),
                            ("kept", "counted by an admin's decision"),
                            ("excluded", "excluded"),
                            ("preview", "preview"),
                        ],
                        default="normal",
                        max_length=16,
                    ),
                ),
                ("quota", models.PositiveIntegerField(help_text="How many samples they were asked for.")),
                ("consented_to", models.TextField(blank=True)),
                ("consented_at", models.DateTimeField(null=True)),
                ("failed_tries", models.PositiveIntegerField(default=0, help_text="At the comprehension check.")),
                (
                    "attention",
                    models.JSONField(default=list, help_text="Whether they passed each attention check so far."),
                ),
                ("feedback", models.TextField(blank=True)),
                ("arrived_at", models.DateTimeField(auto_now_add=True)),
                ("ended_at", models.DateTimeField(null=True)),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="ApprovedLabel",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("kind", models.CharField(choices=[("concept", "Concept"), ("relation", "Relation")], max_length=8)),
                ("text", models.CharField(max_length=200)),
                (
                    "sample",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="datasets.sample"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Judgement",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("subject", models.CharField(max_length=200)),
                ("subject_box", models.JSONField()),
                ("relation", models.CharField(max_length=200)),
                ("object", models.CharField(max_length=200)),
                ("object_box", models.JSONField()),
                (
                    "verdict",
                    models.CharField(
                        choices=[
                            ("keep", "kept"),
                            ("irrelevant", "not relevant"),
                            ("wrong", "wrong"),
                            ("added", "added"),
                        ],
                        max_length=16,
                    ),
                ),
                (
                    "assignment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="judgements", to="studies.assignment"
                    ),
                ),
                (
                    "candidate",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="judgements",
                        to="graphs.candidate",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.AddField(
            model_name="assignment",
            name="participant",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="assignments", to="studies.participant"
            ),
        ),
        migrations.CreateModel(
            name="Rating",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "level",
                    models.CharField(
                        choices=[("objects", "objects"), ("attributes", "attributes"), ("relations", "relations")],
                        max_length=16,
                    ),
                ),
                (
                    "criterion",
                    models.CharField(
                        choices=[
                            ("correctness", "correctness"),
                            ("relevance", "relevance"),
                            ("sufficiency", "sufficiency"),
                            ("assumption", "strength of assumption"),
                        ],
                        max_length=16,
                    ),
                ),
                (
                    "score",
                    models.PositiveSmallIntegerField(
                        choices=[
                            (1, "strongly disagree"),
                            (2, "disagree"),
                            (3, "neither"),
                            (4, "agree"),
                            (5, "strongly agree"),
                        ]
                    ),
                ),
                (
                    "assignment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="ratings", to="studies.assignment"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Report",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "reason",
                    models.CharField(
                        choices=[
                            ("broken", "The photo or the question is broken"),
                            ("offensive", "It is offensive or upsetting"),
                            ("other", "Something else"),
                        ],
                        max_length=16,
                    ),
                ),
                ("details", models.TextField(blank=True, max_length=2000)),
                ("is_open", models.BooleanField(default=True)),
                (
                    "assignment",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="report", to="studies.assignment"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Study",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(blank=True, help_text="Participants do not see it.", max_length=120)),
                ("key", models.CharField(default=annotation.studies.models.new_secret, editable=False, max_length=32)),
                (
                    "task_kinds",
                    models.CharField(
                        choices=[
                            ("both", "Verification, then expansion"),
                            ("verify", "Verification only"),
                            ("expand", "Expansion only"),
                            ("rate", "Rating causal graphs"),
                        ],
                        default="both",
                        max_length=8,
                        verbose_name="tasks",
                    ),
                ),
                (
                    "only_unfinished",
                    models.BooleanField(default=True, verbose_name="leave out samples that an earlier study finished"),
                ),
                (
                    "graphs_to_rate",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="Drawn at random. By default, all.",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1000000),
                        ],
                    ),
                ),
                (
                    "samples_per_person",
                    models.PositiveIntegerField(
                        default=5,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1000),
                        ],
                    ),
                ),
                (
                    "people_per_sample",
                    models.PositiveIntegerField(
                        default=1,
                        help_text="With two or more, only disputes go to review.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(20),
                        ],
                    ),
                ),
                (
                    "show_answer",
                    models.BooleanField(default=False, verbose_name="show the reference answer beside the question"),
                ),
                (
                    "attention_checks",
                    models.PositiveIntegerField(
                        default=2,
                        help_text="For each person.",
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(4),
                        ],
                    ),
                ),
                (
                    "lease_minutes",
                    models.PositiveIntegerField(
                        default=20,
                        help_text="Then the task passes on.",
                        validators=[
                            django.core.validators.MinValueValidator(2),
                            django.core.validators.MaxValueValidator(1440),
                        ],
                        verbose_name="idle minutes allowed",
                    ),
                ),
                (
                    "consent_text",
                    models.TextField(
                        default="You will look at photos, each with a question, and say which statements about them are true and help to answer it. Researchers will use this to study how AI models understand pictures.\n\nWe record your answers and how long they take. If you come from Prolific, we also keep your Prolific ID in order to pay you. Your answers may be published, under a random pseudonym and never with your ID.\n\nTaking part is voluntary, and you must be 18 or older. You may skip a photo that you would rather not see. You may withdraw at any time without giving a reason, and we will then delete your answers and your ID.",
                        max_length=20000,
                    ),
                ),
                (
                    "contact",
                    models.EmailField(
                        blank=True,
                        help_text="Participants see it on every page.",
                        max_length=254,
                        verbose_name="contact address",
                    ),
                ),
                (
                    "prolific_only",
                    models.BooleanField(default=False, verbose_name="admit only people who arrive from Prolific"),
                ),
                (
                    "completed_code",
                    models.CharField(
                        default=annotation.studies.models.new_code,
                        max_length=32,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A[A-Za-z0-9_-]+\\Z", "Use only letters, digits, - and _."
                            )
                        ],
                        verbose_name="finished",
                    ),
                ),
                (
                    "declined_code",
                    models.CharField(
                        default=annotation.studies.models.new_code,
                        max_length=32,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A[A-Za-z0-9_-]+\\Z", "Use only letters, digits, - and _."
                            )
                        ],
                        verbose_name="no consent",
                    ),
                ),
                (
                    "failed_check_code",
                    models.CharField(
                        default=annotation.studies.models.new_code,
                        max_length=32,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A[A-Za-z0-9_-]+\\Z", "Use only letters, digits, - and _."
                            )
                        ],
                        verbose_name="failed the check",
                    ),
                ),
                (
                    "full_code",
                    models.CharField(
                        default=annotation.studies.models.new_code,
                        max_length=32,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A[A-Za-z0-9_-]+\\Z", "Use only letters, digits, - and _."
                            )
                        ],
                        verbose_name="study full",
                    ),
                ),
                (
                    "estimated_minutes",
                    models.PositiveIntegerField(
                        default=15,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(600),
                        ],
                    ),
                ),
                (
                    "reward",
                    models.DecimalField(
                        decimal_places=2,
                        default=Decimal("0"),
                        max_digits=6,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1000),
                        ],
                    ),
                ),
                ("currency", models.CharField(choices=[("GBP", "£"), ("USD", "$")], default="GBP", max_length=3)),
                ("is_open", models.BooleanField(default=True)),
                ("candidate_count", models.PositiveIntegerField(default=0, editable=False)),
                ("withdrawals", models.PositiveIntegerField(default=0, editable=False)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="studies", to="datasets.dataset"
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "studies",
                "ordering": ["-id"],
            },
        ),
        migrations.AddField(
            model_name="participant",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="participants", to="studies.study"
            ),
        ),
        migrations.CreateModel(
            name="Task",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[("verify", "verification"), ("expand", "expansion"), ("rate", "rating")], max_length=8
                    ),
                ),
                ("position", models.PositiveIntegerField()),
                ("places", models.PositiveIntegerField()),
                ("missing", models.PositiveIntegerField(help_text="The places that no counted work fills yet.")),
                (
                    "candidate_ids",
                    models.JSONField(default=list, help_text="Fixed, so that new candidates disturb no open work."),
                ),
                (
                    "gold",
                    models.JSONField(
                        help_text="A gold task's triplets, each with whether it should be kept.", null=True
                    ),
                ),
                (
                    "graph",
                    models.JSONField(
                        help_text="The parts of the causal graph to rate, as the study found them.", null=True
                    ),
                ),
                ("graph_digest", models.CharField(blank=True, max_length=32)),
                (
                    "purged",
                    models.BooleanField(
                        default=False, help_text="A withdrawal took parts out of its graph, and so ended it."
                    ),
                ),
                (
                    "sample",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="tasks", to="datasets.sample"
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="tasks", to="studies.study"
                    ),
                ),
                (
                    "waits_for",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="studies.task"
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="assignment",
            name="task",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="assignments", to="studies.task"
            ),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(
                condition=models.Q(("missing__gt", 0)), fields=["study", "position", "id"], name="unfinished"
            ),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(fields=["study", "places"], name="task_places"),
        ),
        migrations.AddConstraint(
            model_name="task",
            constraint=models.UniqueConstraint(fields=("study", "sample", "kind"), name="one_task_per_kind"),
        ),
        migrations.AddConstraint(
            model_name="assignment",
            constraint=models.UniqueConstraint(fields=("task", "participant"), name="one_assignment_per_task"),
        ),
        migrations.AddConstraint(
            model_name="assignment",
            constraint=models.UniqueConstraint(
                condition=models.Q(("status", "open")), fields=("participant",), name="one_open_task"
            ),
        ),
    ]
