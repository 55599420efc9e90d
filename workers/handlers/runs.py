from functools import partial
from importlib import import_module
from typing import Any

from django.utils.module_loading import import_string

from annotation.jobs.claims import Claim
from annotation.jobs.stages import STATISTICS_QUEUE, Stage
from annotation.jobs.working import Handler
from diagnosis.runs import plan
from diagnosis.runs.stages.tools import Adapters, Bench
from workers.adapters.vlm import open_model
from workers.shelf import loaded, turn_to

# Imported when first needed, so that a statistics worker never loads torch, nor a model worker EconML.
_SERVICES = {
    plan.PREPARE: "explaining.prepare",
    plan.EXPLAIN: "explaining.collect_explanations",
    plan.LABEL: "labelling.label",
    plan.RELABEL: "labelling.relabel",
    plan.SUMMARISE: "summarising.summarise",
    plan.LOCATE: "locating.locate",
    plan.OCCLUDE: "occluding.occlude",
    plan.ESTIMATE: "estimating.estimate",
    plan.CONFIRM: "judging.confirm",
}
# A run has all its labels before its first experiment, so their helpers need not be in memory together.
_EXPERIMENTS = {plan.LOCATE, plan.OCCLUDE, plan.CONFIRM}


def shelved(adapter: str, *arguments: Any) -> Any:
    return loaded(import_string(f"workers.adapters.{adapter}"), *arguments)


ADAPTERS = Adapters(
    model=open_model,
    embedder=partial(shelved, "embedder.SentenceEmbedder"),
    detector=lambda profile: import_module("workers.adapters.detectors").detector_for(profile),
    judge=partial(shelved, "entailment.EntailmentModel"),
    scorer=partial(shelved, "bertscore.BertScorer"),
)


def run_handlers(adapters: Adapters) -> dict[str, Handler]:
    def handle(stage: Stage, claim: Claim) -> None:
        if stage.queue != STATISTICS_QUEUE:
            turn_to("experiments" if stage in _EXPERIMENTS else "labels")
        import_string(f"diagnosis.runs.stages.{_SERVICES[stage]}")(Bench(claim, adapters))
        import_string("diagnosis.reports.digesting.digest_after")(claim)

    return {stage.name: partial(handle, stage) for stage in _SERVICES}


HANDLERS = run_handlers(ADAPTERS)
