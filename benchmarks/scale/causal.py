"""A causal graph for every sample, with a finished build and an evaluation of them all."""

from annotation.datasets.models import Dataset
from annotation.graphs.causal.storing import put_graphs
from annotation.graphs.causal.values import Attribute, CausalGraph, Relation, Thing
from annotation.graphs.models import SampleGraph
from annotation.jobs.batching import batched
from benchmarks.scale.runs import PROSE, finish
from benchmarks.scale.words import Dice
from diagnosis.reasoning.launching import launch_build, launch_evaluation
from diagnosis.reasoning.models import SCORES, SETTINGS, Case, Draft, Reasoning, Removal
from diagnosis.reasoning.options import ALL, BuildOptions, EvaluationOptions


def make_causal_graphs(dataset: Dataset, model: str, dice: Dice) -> None:
    build = launch_build(dataset, BuildOptions(model=model)).work
    finish(build.queued_job)
    drafts = Draft.objects.filter(build=build.pk)
    example = _graph(dice).as_json()
    drafts.update(
        finished=True,
        outcome=Draft.Outcome.MINIMAL,
        rung="association",
        conversation=[dice.text(PROSE)] * 4,
        **dict.fromkeys(("drafted", "grounded", "final"), example),
        **dict.fromkeys(("drafted_size", "grounded_size", "final_size"), 10),
    )
    drafted = {"origin": SampleGraph.Origin.DRAFTED, "drafted_by": model, "rung": "association", "sufficient": True}
    for batch in batched(drafts.values_list("pk", "sample")):
        put_graphs([SampleGraph(sample_id=pk, content=_graph(dice).as_json(), **drafted) for _, pk in batch])
        Removal.objects.bulk_create(
            Removal(draft_id=pk, stage=stage, kind="object", text=dice.text("moon"), reason=f"Reason {stage}")
            for pk, _ in batch
            for stage in Removal.Stage.values
        )
    _evaluate(dataset, model, dice)


def _evaluate(dataset: Dataset, model: str, dice: Dice) -> None:
    evaluation = launch_evaluation(dataset, EvaluationOptions(model=model, split=ALL, examples=1)).work
    finish(evaluation.queued_job)
    cases = Case.objects.filter(evaluation=evaluation.pk)
    cases.update(finished=True, spells_out=False)
    cases.filter(pk__in=list(cases.values_list("pk", flat=True))[::20]).update(spells_out=True)
    said = {
        "text": dice.text(PROSE),
        "answer": dice.text("Yes."),
        "parsed_answer": "yes",
        "triplets": [{"identified": True, "scores": [0.9] * 3, "words": [dice.text("cup")] * 3}] * 5,
        "criteria": dict.fromkeys(("links", "consistent", "supported"), 0.7),
    }
    for batch in batched(cases.values_list("pk", flat=True)):
        Reasoning.objects.bulk_create(
            Reasoning(case_id=pk, setting=setting, **said, **{score: dice.random() for score in SCORES})
            for pk in batch
            for setting in SETTINGS
        )


def _graph(dice: Dice) -> CausalGraph:
    things = [Thing(word, dice.box()) for word in dice.words(4)]
    relations = [Relation(things[0], dice.text("beside"), other) for other in things[1:]]
    attributes = [Attribute(thing, dice.text("red")) for thing in things[:2]]
    return CausalGraph.of(
        [*things, *attributes, *relations, dice.text("Things that are used together stand together.")]
    )
