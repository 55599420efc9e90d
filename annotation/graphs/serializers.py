from typing import Any

from rest_framework import serializers

from annotation.datasets.models import Dataset, Image, Sample
from annotation.graphs.models import Candidate, GraphVersion, ShouldKnow
from annotation.graphs.triplets import Triplet


def _texts(help_text: str = "") -> serializers.ListField:
    return serializers.ListField(child=serializers.CharField(), help_text=help_text)


def _box() -> serializers.ListField:
    return serializers.ListField(child=serializers.FloatField(), help_text="x0, y0, x1, y1 in the photo's pixels.")


class DatasetSerializer(serializers.ModelSerializer[Dataset]):
    sample_count = serializers.IntegerField(read_only=True)
    curated_count = serializers.IntegerField(read_only=True, help_text="Samples that have SHOULD-KNOWs.")
    candidate_count = serializers.IntegerField(read_only=True)
    should_know_count = serializers.IntegerField(read_only=True)
    causal_graph_count = serializers.IntegerField(read_only=True)
    version = serializers.IntegerField(read_only=True, help_text="The latest of the SHOULD-KNOWs; 0 before the first.")

    class Meta:
        model = Dataset
        fields = [
            *("id", "name", "description", "created_at"),
            *("sample_count", "curated_count", "candidate_count", "should_know_count", "causal_graph_count", "version"),
        ]


class GraphVersionSerializer(serializers.ModelSerializer[GraphVersion]):
    author: Any = serializers.SlugRelatedField(slug_field="username", read_only=True, allow_null=True)

    class Meta:
        model = GraphVersion
        fields = ["number", "note", "author", "created_at"]


class ImageSerializer(serializers.ModelSerializer[Image]):
    url = serializers.HyperlinkedIdentityField("api:image", lookup_field="digest")

    class Meta:
        model = Image
        fields = ["digest", "width", "height", "url"]


class CandidateSerializer(serializers.ModelSerializer[Candidate]):
    subject_box, object_box = _box(), _box()

    class Meta:
        model = Candidate
        fields = [*Triplet._fields, "score", "source"]


class ShouldKnowSerializer(serializers.ModelSerializer[ShouldKnow]):
    sample_key = serializers.CharField(source="sample.key")
    subject_box, object_box = _box(), _box()

    class Meta:
        model = ShouldKnow
        fields = ["id", "sample", "sample_key", *Triplet._fields, "origin", "source", "added_in", "removed_in"]


class SampleSerializer(serializers.ModelSerializer[Sample]):
    image = ImageSerializer()
    choices, answers, rationales = _texts(), _texts("For a choice, the right option's text."), _texts()
    should_know = ShouldKnowSerializer(many=True, source="current_should_knows")
    candidates = CandidateSerializer(many=True, source="current_candidates")

    class Meta:
        model = Sample
        fields = [
            *("id", "dataset", "key", "image", "image_name", "question", "kind", "choices", "answers"),
            *("category", "rationales", "credit", "screened_out", "should_know", "candidates"),
        ]
