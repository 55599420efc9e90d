from typing import Any

from rest_framework import serializers

from annotation.transfer.models import Upload
from annotation.transfer.options import HELP


def _count(name: str) -> serializers.IntegerField:
    return serializers.IntegerField(required=False, min_value=1, max_value=10**9, help_text=HELP[name])


def _flag(name: str) -> serializers.BooleanField:
    return serializers.BooleanField(default=False, help_text=HELP[name])


def _counts(help_text: str) -> serializers.DictField:
    return serializers.DictField(child=serializers.IntegerField(), help_text=help_text)


class ConfirmationSerializer(serializers.Serializer[Any]):
    skip_bad = _flag("skip_bad")


class NewImportSerializer(ConfirmationSerializer):
    dataset = serializers.CharField(max_length=100, help_text="Its name. Importing samples makes it if need be.")
    content = serializers.ChoiceField(
        Upload.Kind.choices, default=Upload.Kind.SAMPLES, help_text="What the files hold."
    )
    files = serializers.ListField(child=serializers.FileField(), allow_empty=False)
    images = serializers.ListField(child=serializers.FileField(), required=False, help_text="Zips, or loose photos.")
    preview = serializers.BooleanField(default=False, help_text="Stop at `ready`, and store nothing until confirmed.")
    categories = serializers.ListField(child=serializers.CharField(), required=False, help_text=HELP["categories"])
    prefixes = serializers.ListField(child=serializers.CharField(), required=False, help_text=HELP["prefixes"])
    per_category = _count("per_category")
    pick = _count("pick")
    seed = serializers.IntegerField(default=0, help_text=HELP["seed"])
    make_open = _flag("make_open")
    question = serializers.CharField(required=False, allow_blank=True, help_text=HELP["question"])
    default_kind = serializers.ChoiceField(["short", "open"], required=False, help_text=HELP["default_kind"])
    curated = _flag("curated")
    top = _count("top")
    short_side = _count("short_side")
    long_side = _count("long_side")
    replace = _flag("replace")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        # A misspelt option would otherwise import a whole benchmark.
        if unknown := sorted(self.initial_data.keys() - self.fields.keys()):
            raise serializers.ValidationError(dict.fromkeys(unknown, "There is no such option."))
        return attrs


class ImportedFileSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    layout = serializers.CharField()


class ImportFaultSerializer(serializers.Serializer[Any]):
    place = serializers.CharField(help_text="The file, and the line or row.")
    message = serializers.CharField()


class ImportReportSerializer(serializers.Serializer[Any]):
    files = ImportedFileSerializer(many=True)
    new = serializers.IntegerField(help_text="Samples, as are the next three.")
    replaced = serializers.IntegerField()
    updated = serializers.IntegerField()
    unchanged = serializers.IntegerField()
    photos = serializers.IntegerField(help_text="Those of the new samples.")
    without_answers = serializers.IntegerField()
    kinds = _counts("New samples by kind.")
    categories = _counts("New samples in each of the 100 largest categories.")
    candidates = serializers.IntegerField(help_text="Triplets added.")
    should_knows = serializers.IntegerField(help_text="Triplets added.")
    should_knows_removed = serializers.IntegerField()
    causal_graphs = serializers.IntegerField(help_text="Added or changed.")
    causal_graphs_approved = serializers.IntegerField(help_text="Those among them that are approved.")
    graphs_kept = serializers.IntegerField(help_text="Left alone: they have changed since the same file was imported.")
    skipped = _counts("Records left out, by reason.")
    fault_count = serializers.IntegerField()
    faults = ImportFaultSerializer(many=True, help_text="The first 1,000.")


class ImportSerializer(serializers.ModelSerializer[Upload]):
    content = serializers.ChoiceField(Upload.Kind.choices, source="kind")
    status = serializers.CharField(
        help_text="`checking` or `storing` while workers are busy; `ready` or `faulty` while it waits to be "
        "confirmed; at last `done`, `failed` or `discarded`."
    )
    files = serializers.ListField(child=serializers.CharField(), source="file_names")
    error = serializers.CharField(help_text="Why it failed, unless the report's faults say so.")
    report = ImportReportSerializer(allow_null=True)

    class Meta:
        model = Upload
        fields = ["id", "content", "dataset", "dataset_name", "files", "status", "error", "report", "created_at"]
