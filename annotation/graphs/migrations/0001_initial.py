import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("datasets", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="SampleGraph",
            fields=[
                (
                    "sample",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="causal_graph",
                        serialize=False,
                        to="datasets.sample",
                    ),
                ),
                ("content", models.JSONField(help_text="As CausalGraph.as_json gives it.")),
                (
                    "parts",
                    models.JSONField(
                        help_text="Once seeded or edited: the content, as items with lasting ids.", null=True
                    ),
                ),
                (
                    "revision",
                    models.PositiveIntegerField(default=1, help_text="Rises whenever the content or the rung changes."),
                ),
                (
                    "origin",
                    models.CharField(
                        choices=[
                            ("drafted", "drafted by a model"),
                            ("seeded", "seeded from SHOULD-KNOWs"),
                            ("imported", "imported"),
                            ("written", "written in review"),
                        ],
                        max_length=8,
                    ),
                ),
                (
                    "drafted_by",
                    models.TextField(blank=True, help_text="The model that drafted it. Edits and exports keep this."),
                ),
                (
                    "source",
                    models.TextField(blank=True, help_text="The file or the build that it came from; never a person."),
                ),
                (
                    "rung",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("association", "association"),
                            ("intervention", "intervention"),
                            ("counterfactual", "counterfactual"),
                        ],
                        max_length=16,
                    ),
                ),
                (
                    "sufficient",
                    models.BooleanField(
                        help_text="Whether a model that saw only the graph reached the answer. Unset if that is untested.",
                        null=True,
                    ),
                ),
                ("edited_at", models.DateTimeField(null=True)),
                ("approved_at", models.DateTimeField(null=True)),
                (
                    "imported",
                    models.CharField(blank=True, help_text="A digest of what a file last gave it.", max_length=64),
                ),
                ("claimed_until", models.DateTimeField(null=True)),
                ("changed_at", models.DateTimeField(auto_now=True)),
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
                (
                    "edited_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["sample_id"],
            },
        ),
        migrations.CreateModel(
            name="Candidate",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("subject", models.CharField(max_length=200)),
                ("subject_box", models.JSONField()),
                ("relation", models.CharField(max_length=200)),
                ("object", models.CharField(max_length=200)),
                ("object_box", models.JSONField()),
                ("score", models.FloatField(null=True)),
                ("source", models.TextField(blank=True, help_text="The file or the proposer that it came from.")),
                ("retired", models.BooleanField(default=False)),
                (
                    "staging",
                    models.UUIDField(help_text="Set, with `retired`, until its import is complete.", null=True),
                ),
                (
                    "sample",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="candidates", to="datasets.sample"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
                "indexes": [
                    models.Index(condition=models.Q(("retired", False)), fields=["sample"], name="current_candidates"),
                    models.Index(
                        condition=models.Q(("staging__isnull", False)), fields=["staging"], name="staged_candidates"
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="GraphVersion",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.PositiveIntegerField()),
                ("note", models.TextField()),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "author",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="versions", to="datasets.dataset"
                    ),
                ),
            ],
            options={
                "ordering": ["number"],
                "constraints": [models.UniqueConstraint(fields=("dataset", "number"), name="one_version_per_number")],
            },
        ),
        migrations.CreateModel(
            name="ShouldKnow",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("subject", models.CharField(max_length=200)),
                ("subject_box", models.JSONField()),
                ("relation", models.CharField(max_length=200)),
                ("object", models.CharField(max_length=200)),
                ("object_box", models.JSONField()),
                (
                    "origin",
                    models.CharField(
                        choices=[
                            ("imported", "imported"),
                            ("model-labelled", "model-labelled"),
                            ("verified", "candidate verified by participants"),
                            ("expanded", "added by participants"),
                            ("reviewer", "from a reviewer"),
                            ("causal-graph", "from the approved causal graph"),
                        ],
                        max_length=16,
                    ),
                ),
                (
                    "source",
                    models.TextField(blank=True, help_text="The file or the review that it came from; never a person."),
                ),
                (
                    "seed_id",
                    models.BigIntegerField(
                        help_text="The one that seeded its causal graph; purged with it.", null=True
                    ),
                ),
                ("added_in", models.PositiveIntegerField()),
                ("removed_in", models.PositiveIntegerField(null=True)),
                ("staging", models.UUIDField(help_text="Set until its import puts it in a version.", null=True)),
                (
                    "sample",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="should_knows",
                        to="datasets.sample",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
                "indexes": [
                    models.Index(fields=["sample", "removed_in", "added_in"], name="should_knows_by_version"),
                    models.Index(
                        condition=models.Q(("staging__isnull", False)), fields=["staging"], name="staged_should_knows"
                    ),
                ],
            },
        ),
    ]
