"""The models that a worker lends to a build or an evaluation."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from annotation.jobs.claims import Claim
from annotation.jobs.profiles import Profile
from annotation.proposing.protocols import Detector, Embedder, ImageTextScorer
from diagnosis.inference.protocols import LanguageModel, TextScorer, WordEncoder
from diagnosis.runs.models import AnyRun
from diagnosis.runs.stages import tools


@dataclass(frozen=True)
class Adapters:
    """Each loads its model when first called."""

    runs: tools.Adapters
    language: Callable[[str], LanguageModel]
    image_text: Callable[[Profile], ImageTextScorer]
    words: Callable[[str, int], WordEncoder]


class Bench(tools.BaseBench[AnyRun]):
    def __init__(self, claim: Claim, kind: type[AnyRun], adapters: Adapters) -> None:
        super().__init__(claim, kind, adapters.runs.model)
        self.adapters, self.profile = adapters, self.run.profile

    def open_items(self, items: Any) -> list[Any]:
        """Return the claim's drafts or cases, less those that an earlier stage finished."""
        claimed = list(items.filter(pk__in=self.claim.unfinished).select_related("sample"))
        if done := [item.pk for item in claimed if item.finished]:
            with self.claim.finishing(*done):
                pass
        return [item for item in claimed if not item.finished]

    def language(self) -> LanguageModel:
        return self._noted("language", self.adapters.language(self.profile.language))

    def judge(self) -> LanguageModel:
        return self._noted("judge", self.adapters.language(self.profile.judge))

    def detector(self) -> Detector:
        return self._noted("detector", self.adapters.runs.detector(self.profile))

    def image_text(self) -> ImageTextScorer:
        return self._noted("image_text", self.adapters.image_text(self.profile))

    def contextual_words(self) -> WordEncoder:
        encoder = self.adapters.words(self.profile.contextual_words, self.profile.contextual_words_layer)
        return self._noted("contextual_words", encoder)

    def static_words(self) -> Embedder:
        return self._noted("static_words", self.adapters.runs.embedder(self.profile.static_words))

    def scorer(self) -> TextScorer:
        return self._noted("bertscore", self.adapters.runs.scorer(self.profile.bertscore, self.profile.bertscore_layer))
