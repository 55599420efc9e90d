"""The models that a worker lends to a run."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from django.db import transaction
from django.db.models import QuerySet

from annotation.jobs.claims import Claim
from annotation.jobs.errors import JobError
from annotation.jobs.profiles import Profile
from annotation.proposing.protocols import Detector, Embedder
from diagnosis.inference.protocols import EntailmentJudge, HelperModel, ModelChoice, TextScorer, VisionLanguageModel
from diagnosis.runs.models import AnyRun, Result, Run

Helper = TypeVar("Helper", bound=HelperModel)


class Overtaken(Exception):
    """The SKs or the thresholds changed while a step was working with them."""


@dataclass(frozen=True)
class Adapters:
    """Each loads its model when first called."""

    model: Callable[[ModelChoice], VisionLanguageModel]
    embedder: Callable[[str], Embedder]
    detector: Callable[[Profile], Detector]
    judge: Callable[[str], EntailmentJudge]
    scorer: Callable[[str, int], TextScorer]


class BaseBench(Generic[AnyRun]):
    """One claim's run with its models. Asking for a helper model records it in the run's provenance."""

    def __init__(
        self, claim: Claim, kind: type[AnyRun], open_model: Callable[[ModelChoice], VisionLanguageModel]
    ) -> None:
        self.row = kind._default_manager.filter(pk=claim.job.parameters["run"])
        run = self.row.first()
        if run is None:
            raise JobError("The run has been deleted.")
        self.claim, self.open_model, self.run = claim, open_model, run

    def model(self) -> VisionLanguageModel:
        return self.open_model(self.run.model_choice)

    def _noted(self, job: str, helper: Helper) -> Helper:
        entry = {"name": helper.name, "revision": helper.revision}
        if self.run.helpers.get(job) != entry:
            with transaction.atomic():
                runs = self.row.select_for_update(no_key=True)
                self.run.helpers = {**runs.get().helpers, job: entry}
                runs.update(helpers=self.run.helpers)
        return helper


class Bench(BaseBench[Run]):
    def __init__(self, claim: Claim, adapters: Adapters) -> None:
        super().__init__(claim, Run, adapters.model)
        self.adapters = adapters

    def results(self) -> QuerySet[Result]:
        return self.run.results.filter(pk__in=self.claim.unfinished).select_related("sample__image")

    @property
    def ends_sample(self) -> bool:
        return all(stage.after != self.claim.stage.name for stage in self.claim.job.stages)

    def hold_round(self) -> None:
        """Keep the run's SKs and thresholds as they were read until the transaction ends, or raise Overtaken."""
        runs = Run.objects.select_for_update(no_key=True).filter(pk=self.run.pk)
        if runs.values_list("label_round", flat=True).first() != self.run.label_round:
            raise Overtaken

    def similarity(self) -> Embedder:
        return self._noted("similarity", self.adapters.embedder(self.run.profile.similarity))

    def nearest_concept(self) -> Embedder:
        return self._noted("nearest_concept", self.adapters.embedder(self.run.profile.nearest_concept))

    def detector(self) -> Detector:
        return self._noted("detector", self.adapters.detector(self.run.profile))

    def judge(self) -> EntailmentJudge:
        return self._noted("contradiction", self.adapters.judge(self.run.profile.contradiction))

    def scorer(self) -> TextScorer:
        profile = self.run.profile
        return self._noted("bertscore", self.adapters.scorer(profile.bertscore, profile.bertscore_layer))
