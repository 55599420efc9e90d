import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Dataset",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100, unique=True)),
                ("description", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "staging",
                    models.UUIDField(editable=False, help_text="Set until its first import is complete.", null=True),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Image",
            fields=[
                ("digest", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("width", models.PositiveIntegerField()),
                ("height", models.PositiveIntegerField()),
                ("extension", models.CharField(default="png", max_length=3)),
            ],
        ),
        migrations.CreateModel(
            name="Label",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("kind", models.CharField(choices=[("concept", "Concept"), ("relation", "Relation")], max_length=8)),
                ("text", models.CharField(max_length=200)),
                ("count", models.PositiveIntegerField(default=1)),
                ("changed_at", models.DateTimeField(auto_now=True, db_index=True)),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("kind", "text"), name="one_label_per_text")],
            },
        ),
        migrations.CreateModel(
            name="Sample",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(help_text="The `id` in users' files.", max_length=200)),
                (
                    "image_name",
                    models.TextField(
                        blank=True, help_text="The photo's path at import, by which scene graphs find it."
                    ),
                ),
                ("question", models.TextField()),
                (
                    "kind",
                    models.CharField(
                        choices=[("choice", "Choice"), ("short", "Short"), ("open", "Open")], max_length=8
                    ),
                ),
                ("choices", models.JSONField(default=list)),
                ("answers", models.JSONField(default=list, help_text="For a choice, the right option's text.")),
                ("category", models.CharField(blank=True, max_length=200)),
                ("rationales", models.JSONField(default=list)),
                ("credit", models.TextField(blank=True, help_text="Whose photo it is.")),
                ("screened_out", models.BooleanField(default=False)),
                ("staging", models.UUIDField(help_text="Set until the import that brings it is complete.", null=True)),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="samples", to="datasets.dataset"
                    ),
                ),
                (
                    "image",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="samples", to="datasets.image"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
                "indexes": [
                    models.Index(
                        condition=models.Q(("staging__isnull", False)), fields=["staging"], name="staged_samples"
                    )
                ],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("staging__isnull", True)),
                        fields=("dataset", "key"),
                        name="one_sample_per_key",
                    )
                ],
            },
        ),
    ]
