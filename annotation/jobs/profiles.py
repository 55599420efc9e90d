"""The helper models that a job works with."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Profile:
    name: str
    similarity: str
    detector: str
    image_text: str
    detector_threshold: float
    detector_overlap: float
    """Of two boxes of one concept whose IoU passes this, the weaker is dropped."""
    nearest_concept: str
    nearest_concept_threshold: float
    """Each embedder has its own scale. `benchmarks.location --sweep` calibrates this and the detector's threshold."""
    contradiction: str
    bertscore: str
    bertscore_layer: int
    language: str
    """Sorts questions, and answers them from a causal graph alone."""
    judge: str
    contextual_words: str
    contextual_words_layer: int
    static_words: str
    """A sentence embedder, which is given each word alone."""

    @property
    def models(self) -> list[str]:
        """Every checkpoint that it names, once."""
        diagnosing = (self.similarity, self.detector, self.image_text, self.nearest_concept, self.contradiction)
        reasoning = (self.language, self.judge, self.contextual_words, self.static_words)
        return list(dict.fromkeys([*diagnosing, self.bertscore, *reasoning]))


PROFILES = {
    profile.name: profile
    for profile in (
        Profile(
            name="compact",
            similarity="sentence-transformers/all-mpnet-base-v2",
            detector="facebook/detr-resnet-50",
            image_text="google/siglip-base-patch16-224",
            detector_threshold=0.7,
            detector_overlap=0.6,
            nearest_concept="sentence-transformers/all-mpnet-base-v2",
            nearest_concept_threshold=0.7,
            contradiction="cross-encoder/nli-deberta-v3-small",
            bertscore="FacebookAI/roberta-base",
            bertscore_layer=10,
            language="google/flan-t5-large",
            judge="google/flan-t5-large",
            contextual_words="google-bert/bert-base-uncased",
            contextual_words_layer=9,
            static_words="sentence-transformers/all-mpnet-base-v2",
        ),
        Profile(
            name="paper",
            similarity="sentence-transformers/all-mpnet-base-v2",
            detector="google/owlv2-large-patch14-ensemble",
            image_text="google/siglip-base-patch16-224",
            detector_threshold=0.1,
            detector_overlap=0.3,
            nearest_concept="ibm-granite/granite-embedding-english-r2",
            nearest_concept_threshold=0.85,
            contradiction="cross-encoder/nli-deberta-v3-small",
            bertscore="microsoft/deberta-xlarge-mnli",
            bertscore_layer=40,
            language="Qwen/Qwen2.5-7B-Instruct",
            judge="Qwen/Qwen2.5-7B-Instruct",
            contextual_words="google-bert/bert-base-uncased",
            contextual_words_layer=9,
            static_words="sentence-transformers/all-mpnet-base-v2",
        ),
    )
}
