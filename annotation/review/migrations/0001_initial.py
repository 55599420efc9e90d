import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("datasets", "0001_initial"),
        ("graphs", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Provenance",
            fields=[
                (
                    "should_know",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="provenance",
                        serialize=False,
                        to="graphs.shouldknow",
                    ),
                ),
                ("judgement_ids", models.JSONField(default=list, help_text="All that it has ever rested on.")),
            ],
        ),
        migrations.CreateModel(
            name="Decision",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("subject", models.CharField(max_length=200)),
                ("subject_box", models.JSONField()),
                ("relation", models.CharField(max_length=200)),
                ("object", models.CharField(max_length=200)),
                ("object_box", models.JSONField()),
                ("key", models.CharField(help_text="The entry that it decides.", max_length=40)),
                ("version", models.CharField(max_length=40)),
                (
                    "action",
                    models.CharField(
                        choices=[
                            ("accept", "accepted"),
                            ("edit", "edited"),
                            ("add", "added"),
                            ("reject", "rejected"),
                            ("undo", "took back the decision on"),
                        ],
                        max_length=8,
                    ),
                ),
                (
                    "judgement_ids",
                    models.JSONField(default=list, help_text="Those that spoke for the triplet at the time."),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "reviewer",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "sample",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="decisions", to="datasets.sample"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="GraphStep",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "action",
                    models.CharField(
                        choices=[
                            ("edit", "edited it"),
                            ("approve", "approved it"),
                            ("unapprove", "took the approval back"),
                        ],
                        max_length=16,
                    ),
                ),
                ("made_at", models.DateTimeField(auto_now=True)),
                (
                    "reviewer",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "sample",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="graph_steps", to="datasets.sample"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Mending",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("old", models.CharField(max_length=200)),
                ("new", models.CharField(max_length=200)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("undone_at", models.DateTimeField(null=True)),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="mendings", to="datasets.dataset"
                    ),
                ),
                (
                    "reviewer",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Review",
            fields=[
                (
                    "sample",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="review",
                        serialize=False,
                        to="datasets.sample",
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("pending", "to review"),
                            ("collecting", "still collecting"),
                            ("approved", "approved"),
                        ],
                        default="collecting",
                        max_length=16,
                    ),
                ),
                ("doubt", models.FloatField(default=0)),
                ("reasons", models.JSONField(default=list, help_text="What a reviewer should look at.")),
                (
                    "approved_at",
                    models.DateTimeField(help_text="From then on, its settled triplets are SHOULD-KNOWs.", null=True),
                ),
                ("claimed_until", models.DateTimeField(null=True)),
                ("judged", models.PositiveIntegerField(default=0, help_text="Candidates with a verdict.")),
                ("verified", models.PositiveIntegerField(default=0, help_text="Candidates that participants kept.")),
                ("added", models.PositiveIntegerField(default=0, help_text="Triplets that participants added.")),
                (
                    "edited",
                    models.PositiveIntegerField(
                        default=0, help_text="Triplets that reviewers changed, added or overruled."
                    ),
                ),
                ("kept", models.PositiveIntegerField(default=0, help_text="Triplets that review leaves.")),
                (
                    "vote_splits",
                    models.JSONField(
                        default=list, help_text="Each way that verdicts split, and on how many candidates."
                    ),
                ),
                (
                    "tallies",
                    models.JSONField(
                        default=dict, help_text="How often peers and reviewers agreed with each participant."
                    ),
                ),
                (
                    "approved_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "claimed_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["-doubt", "sample_id"],
                "indexes": [models.Index(fields=["status", "-doubt", "sample"], name="review_queue")],
            },
        ),
    ]
