from functools import partial
from importlib import import_module

from django.utils.module_loading import import_string

from annotation.jobs.claims import Claim
from annotation.jobs.stages import Stage
from annotation.jobs.working import Handler
from diagnosis.reasoning import plan
from diagnosis.reasoning.bench import Adapters, Bench
from diagnosis.reasoning.models import Build, Evaluation
from diagnosis.runs.models import BaseRun
from workers.adapters.vlm import close_model
from workers.handlers import runs
from workers.shelf import turn_to

_SEEING = "the model under test"

# Each stage's service, and what it needs in memory. Nothing else stays loaded: two 7B models may not fit on one GPU.
_SERVICES: dict[Stage, tuple[type[BaseRun], str, str]] = {
    plan.PREPARE_BUILD: (Build, "runs.stages.explaining.prepare", _SEEING),
    plan.FILTER: (Build, "reasoning.building.stages.filter_questions", "language"),
    plan.DRAFT: (Build, "reasoning.building.stages.draft", _SEEING),
    plan.GROUND: (Build, "reasoning.building.stages.check_against_photos", "detector"),
    plan.PRUNE: (Build, "reasoning.building.stages.prune_and_save", "language"),
    plan.PREPARE_EVALUATION: (Evaluation, "runs.stages.explaining.prepare", _SEEING),
    plan.REASON: (Evaluation, "reasoning.evaluating.stages.reason", _SEEING),
    plan.MEASURE: (Evaluation, "reasoning.evaluating.stages.measure", "words"),
    plan.JUDGE: (Evaluation, "reasoning.evaluating.stages.judge", "judge"),
}

ADAPTERS = Adapters(
    runs=runs.ADAPTERS,
    language=partial(runs.shelved, "language.TextModel"),
    image_text=lambda profile: import_module("workers.adapters.image_text").image_text_for(profile),
    words=partial(runs.shelved, "word_vectors.ContextualWords"),
)


def reasoning_handlers(adapters: Adapters) -> dict[str, Handler]:
    def handle(kind: type[BaseRun], service: str, needs: str, claim: Claim) -> None:
        turn_to(needs)
        if needs != _SEEING:
            close_model()
        import_string(f"diagnosis.{service}")(Bench(claim, kind, adapters))

    return {stage.name: partial(handle, *service) for stage, service in _SERVICES.items()}


HANDLERS = reasoning_handlers(ADAPTERS)
