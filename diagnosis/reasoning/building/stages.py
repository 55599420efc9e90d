"""A build's steps. Each records what it removed, and why."""

from collections.abc import Iterable
from functools import partial

from annotation.datasets.images import load_pixels
from annotation.graphs.causal.storing import Saved, discard_built_graph, save_built_graph
from annotation.graphs.causal.values import Attribute, CausalGraph, Element, Relation, Thing
from diagnosis.inference.protocols import Refusal
from diagnosis.method.pruning import prune
from diagnosis.reasoning.bench import Bench
from diagnosis.reasoning.building.drafting import Sketch, draft_graphs
from diagnosis.reasoning.building.grounding import ground
from diagnosis.reasoning.building.reading import Refused, can_be_checked, read_graph
from diagnosis.reasoning.building.sorting import sort_questions
from diagnosis.reasoning.models import Build, Draft, Removal
from diagnosis.reasoning.prompts import CAUSAL
from diagnosis.runs.stages.explaining import photo_of

NO_TRIPLET = "It gave no triplet."
NOT_NEEDED = "The right answer stands without it."
_LEFT_OUT = {
    "detection": "It needs only detection or counting.",
    "location": "It needs only a location.",
    "opinion": "It asks for an opinion.",
    "perception": "It needs only low-level perception.",
}
_KINDS = {Thing: "object", Attribute: "attribute", Relation: "relation", str: "assumption"}
_SUFFICIENT: dict[str, bool] = {Draft.Outcome.MINIMAL: True, Draft.Outcome.INSUFFICIENT: False}


def filter_questions(bench: Bench[Build]) -> None:
    drafts = bench.open_items(bench.run.items)
    found = sort_questions([each.sample.question for each in drafts], bench.language(), bench.claim.check)
    for each, sorted_as in zip(drafts, found, strict=True):
        if isinstance(sorted_as, Refusal):
            bench.claim.fail(each.pk, sorted_as.reason)
            continue
        each.question_kind = sorted_as.kind
        with bench.claim.finishing(each.pk):
            if sorted_as.kind == CAUSAL or bench.run.options.keep_all:
                each.rung = sorted_as.rung
            else:
                why = {"reason": _LEFT_OUT[sorted_as.kind], "score": sorted_as.probability}
                each.removals.create(stage=Removal.Stage.FILTER, kind="question", text=each.sample.question, **why)
                each.finished, each.outcome = True, Draft.Outcome.FILTERED
                discard_built_graph(each.sample)
            each.save()


def draft(bench: Bench[Build]) -> None:
    if not (drafts := bench.open_items(bench.run.items)):
        return
    sketches = [Sketch(each.sample, photo_of(each.sample, bench.run.options.image_size)) for each in drafts]
    draft_graphs(bench.model(), sketches, bench.claim.check)
    for each, sketch in zip(drafts, sketches, strict=True):
        if sketch.refusal:
            bench.claim.fail(each.pk, sketch.refusal)
            continue
        each.conversation, each.drafted, each.drafted_size = sketch.conversation, *_stored(sketch.graph)
        with bench.claim.finishing(each.pk):
            for sentence in sketch.unused:
                each.removals.create(stage=Removal.Stage.DRAFT, kind="sentence", text=sentence, reason=NO_TRIPLET)
            each.save()


def check_against_photos(bench: Bench[Build]) -> None:
    for each in bench.open_items(bench.run.items):
        bench.claim.check()
        graph, pixels = CausalGraph.from_json(each.drafted), load_pixels(each.sample.image_id)
        graph, dropped = ground(graph, pixels, bench.detector(), bench.image_text(), bench.profile)
        each.grounded, each.grounded_size = _stored(graph)
        if not (graph.triplets or any(thing.box for thing in graph.objects)):
            each.finished, each.outcome = True, Draft.Outcome.EMPTY
        with bench.claim.finishing(each.pk):
            if each.finished:
                discard_built_graph(each.sample)
            _record(each, Removal.Stage.GROUND, dropped)
            each.save()


def prune_and_save(bench: Bench[Build]) -> None:
    for each in bench.open_items(bench.run.items):
        graph, cuts, each.outcome = CausalGraph.from_json(each.grounded), [], Draft.Outcome.UNTESTED
        if can_be_checked(each.sample):
            read = partial(read_graph, bench.language(), each.sample, bench.claim.check)
            try:
                pruned = prune(graph, read, topic=" ".join([each.sample.question, *each.sample.answers]))
            except Refused as refusal:
                bench.claim.fail(each.pk, str(refusal))
                continue
            each.outcome, graph, cuts = pruned.outcome, pruned.graph, pruned.cuts
            each.readings = {name: getattr(pruned, name)._asdict() for name in ("unaided", "whole", "final")}
        each.finished, each.final, each.final_size = True, *_stored(graph)
        with bench.claim.finishing(each.pk):
            saved = save_built_graph(
                sample=each.sample,
                graph=graph,
                drafted_by=bench.run.model,
                rung=each.rung,
                sufficient=_SUFFICIENT.get(each.outcome),
                source=str(bench.run),
            )
            if saved == Saved.KEPT:
                each.outcome = Draft.Outcome.PROTECTED
            _record(each, Removal.Stage.PRUNE, [(element, NOT_NEEDED, support) for element, support in cuts])
            each.save()


def _stored(graph: CausalGraph) -> tuple[dict, int]:
    return graph.as_json(), len(graph)


def _record(draft: Draft, stage: Removal.Stage, gone: Iterable[tuple[Element, str, float | None]]) -> None:
    Removal.objects.bulk_create(
        Removal(draft=draft, stage=stage, kind=_KINDS[type(element)], text=str(element), reason=reason, score=score)
        for element, reason, score in gone
    )
