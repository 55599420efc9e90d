"""A build or an evaluation in one JSON object."""

import math
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from django.db.models import Count, Q, Sum

from annotation.graphs.models import SampleGraph
from diagnosis.reasoning.evaluating.comparing import COMPARISONS, Scores, scores_of
from diagnosis.reasoning.models import SCORES, SETTINGS, Build, Draft, Evaluation, Reasoning, Removal
from diagnosis.reports.intervals import Estimate
from diagnosis.runs.summary import FORMAT_VERSION, failures_of, tally


def summary_of(work: Build | Evaluation) -> dict[str, Any]:
    return build_summary(work) if isinstance(work, Build) else evaluation_summary(work, scores_of(work))


def build_summary(build: Build) -> dict[str, Any]:
    drafts = build.items.all()
    outcomes = tally(drafts, "outcome")
    removals = Removal.objects.filter(draft__build=build).values("stage", "reason", "kind")
    return {
        **_common(build),
        "protected": build.protected,
        "outcomes": {outcome: outcomes.get(outcome, 0) for outcome in Draft.Outcome.values},
        "question_kinds": tally(drafts, "question_kind"),
        "rungs": tally(drafts, "rung"),
        "elements": drafts.aggregate(**{f"after_{stage}": Sum(f"{size}_size", default=0) for stage, size in _SIZES}),
        "removed": [
            {**row, "stage": Removal.Stage(row["stage"]).name.lower()}
            for row in removals.annotate(count=Count("id")).order_by("stage", "-count", "reason", "kind")
        ],
    }


def evaluation_summary(evaluation: Evaluation, scores: Scores) -> dict[str, Any]:
    common = _common(evaluation)
    graphs = evaluation.items.aggregate(
        spell_out_the_answer=Count("id", filter=Q(spells_out=True)),
        drafted_by_this_model=Count("id", filter=Q(own_draft=True)),
        model_labelled=Count("id", filter=Q(standing=SampleGraph.Standing.MODEL)),
    )
    unreadable = tally(Reasoning.objects.filter(case__evaluation=evaluation, parsed_answer=None), "setting")
    return {
        **common,
        "splits": evaluation.split_sizes,
        "without_graph": evaluation.without_graph,
        "examples": [each["id"] for each in evaluation.examples],
        "graphs": graphs,
        "warnings": list(_warnings(graphs, common["samples"])),
        "unreadable_answers": {setting: unreadable.get(setting, 0) for setting in SETTINGS},
        **_results(scores),
        "without_spelled_out": {"samples": len(scores.unspelled), **_results(scores.unspelled)},
    }


_SIZES = (("drafting", "drafted"), ("grounding", "grounded"), ("pruning", "final"))


def _common(work: Build | Evaluation) -> dict[str, Any]:
    counts = work.items.aggregate(samples=Count("id"), done=Count("id", filter=Q(finished=True)))
    failures = failures_of(work)
    provenance = {
        "dataset": work.dataset.name,
        "created_at": work.created_at.isoformat(timespec="seconds"),
        **asdict(work.options),
        "endpoint": work.options.endpoint or None,
        "revision": None if work.options.endpoint else work.revision or None,
        "precision": work.precision or None,
        **work.method,
        "helper_models": work.helpers,
        **work.environment,
    }
    return {
        "format_version": FORMAT_VERSION,
        work.noun: work.pk,
        "status": work.queued_job.status,
        "provenance": provenance,
        **counts,
        "pending": counts["samples"] - counts["done"] - sum(failures.values()),
        "failures": failures,
    }


def _warnings(graphs: dict[str, int], samples: int) -> Iterator[str]:
    if count := graphs["drafted_by_this_model"]:
        yield (
            f"This model drafted {count:,} of the {samples:,} graphs that it is scored against. "
            "Its attribution and inference there show that it agrees with itself, not that it is right."
        )
    if count := graphs["model_labelled"]:
        yield f"The graphs are model-labelled, and not yet approved, for {count:,} of the {samples:,} samples."
    if count := graphs["spell_out_the_answer"]:
        advice = ", so see the results without those too" * (count < samples)
        yield f"The answer is spelled out in {count:,} of the {samples:,} graphs{advice}."


def _results(scores: Scores) -> dict[str, Any]:
    return {
        **{setting: {score: scores.mean(setting, score) for score in SCORES} for setting in SETTINGS},
        "scored": {score: scores.count(score) for score in SCORES},
        "differences": {
            f"{setting}_less_{baseline}": {
                score: _estimate(scores.difference(setting, baseline, score)) for score in SCORES
            }
            for setting, baseline in COMPARISONS
        },
    }


def _estimate(estimate: Estimate | None) -> dict[str, float | None] | None:
    return estimate and {name: None if math.isnan(value) else value for name, value in estimate._asdict().items()}
