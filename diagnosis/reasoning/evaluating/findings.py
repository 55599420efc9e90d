"""What an evaluation found, as exhibits and sentences."""

from collections.abc import Iterator

import numpy as np
from django.db.models import Exists, OuterRef, QuerySet

from diagnosis.method.behaviour import BEHAVIOURS
from diagnosis.reasoning.evaluating.comparing import COMPARISONS, CONTROL, GRAPH, ZERO_SHOT, Scores
from diagnosis.reasoning.models import SCORES, SETTINGS, Evaluation
from diagnosis.reports.charts import canvas
from diagnosis.reports.charts.bars import Bar, lying_bars
from diagnosis.reports.exhibits import Cell, Exhibit, count_cell, decimal_cell
from diagnosis.reports.intervals import Estimate
from diagnosis.reports.wording import counted, decimal, listed
from diagnosis.runs.models import Result, Run
from diagnosis.runs.statuses import visible_runs

LEAST_FOR_A_CLAIM = 10
_PLACES = 3
_NAMES = {score: name if name.isupper() else name.lower() for score, name in SCORES.items()}


def score_exhibits(scores: Scores, prefix: str = "") -> list[Exhibit]:
    return [_means(scores, prefix), _differences(scores, prefix)]


def headlines(scores: Scores) -> Iterator[tuple[str, str]]:
    """Each is a claim and its figures. A gain must beat the control too, or any text in the prompt might give it."""
    parts = [("", scores)]
    if scores.spelled_out.any() and len(scores.unspelled):
        parts.append((", where it does not spell out the answer", scores.unspelled))
    for where, part in parts:
        if len(part) < LEAST_FOR_A_CLAIM:
            yield (
                f"There is no telling what the graph does{where}.",
                f"That takes {LEAST_FOR_A_CLAIM} samples, not {len(part)}.",
            )
            continue
        gains = _gains(part)
        leaky = part.spelled_out.any() and not set(gains) <= set(_gains(part.unspelled))
        losses = [score for score in SCORES if _side(part, ZERO_SHOT, score) < 0]
        changes = [
            f"{verb} {listed([_NAMES[each] for each in found])}"
            for verb, found in (("raises", gains), ("lowers", losses))
            if found
        ]
        figures = [
            f"{_NAMES[score]} {_worded(estimate)}"
            for score in ("ca", "ci", "qa")
            if (estimate := part.difference(GRAPH, ZERO_SHOT, score))
        ]
        source = " from the graphs that spell" if len(part.unspelled) else ": every graph spells"
        yield (
            f"The graph {listed(changes) or 'brings no clear gain'}{where}."
            + (f" That may be leakage{source} out the answer." if leaky else ""),
            f"Against zero-shot, on {counted(len(part), 'sample')}: {listed(figures)}.",
        )


def _gains(scores: Scores) -> list[str]:
    if len(scores) < LEAST_FOR_A_CLAIM:
        return []
    return [score for score in SCORES if _side(scores, ZERO_SHOT, score) > 0 < _side(scores, CONTROL, score)]


def labelled_runs(evaluation: Evaluation) -> QuerySet[Run]:
    """The same model's runs on the same dataset that have behaviour labels, latest first."""
    labelled = Exists(Result.objects.filter(run=OuterRef("pk"), behaviour__in=BEHAVIOURS))
    return visible_runs().filter(labelled, dataset=evaluation.dataset_id, model=evaluation.model)


def by_behaviour(scores: Scores, run: Run | None) -> Exhibit:
    labels = dict(run.results.values_list("sample", "behaviour")) if run else {}
    behaviours = np.array([labels.get(pk, "") for pk in scores.sample_ids.tolist()], dtype=str)
    shown = [(setting, score) for score in ("ca", "ci", "qa") for setting in (ZERO_SHOT, GRAPH)]
    rows = [
        [Cell(label, tag=label), count_cell(len(part)), *(decimal_cell(part.mean(*each)) for each in shown)]
        for label in BEHAVIOURS
        if len(part := scores.where(behaviours == label))
    ]
    return Exhibit(
        "behaviour",
        "Beside the behaviour labels",
        f"Mean scores, by the label that {str(run).lower()} gave each sample.",
        ("Label", "Samples", *(f"{SCORES[score]}, {str(SETTINGS[setting]).lower()}" for setting, score in shown)),
        rows,
        empty="No run of this model has labelled these samples. That takes SHOULD-KNOWs, and a diagnosis.",
    )


def _means(scores: Scores, prefix: str) -> Exhibit:
    rows = [
        [Cell(name), count_cell(scores.count(score))]
        + [decimal_cell(scores.mean(setting, score), places=_PLACES) for setting in SETTINGS]
        for score, name in SCORES.items()
        if len(scores)
    ]
    return Exhibit(
        f"{prefix}scores",
        "Scores by setting",
        "Means, from 0 to 1. The control has another sample's graph in its prompt.",
        ("Score", "Samples", *map(str, SETTINGS.values())),
        rows,
        empty="There is no such sample.",
        remark=(
            "Attribution and inference are scored against the sample's graph, so a model that repeats the graph in its "
            "prompt gains on both. Accuracy, BLEU and ROUGE do not use the graph. Open answers count by BERTScore."
        ),
    )


def _differences(scores: Scores, prefix: str) -> Exhibit:
    found = {
        (score, setting, baseline): estimate
        for score in SCORES
        for setting, baseline in COMPARISONS
        if (estimate := scores.difference(setting, baseline, score))
    }
    rows = [
        [Cell(SCORES[score]), Cell(f"{SETTINGS[setting]} less {str(SETTINGS[baseline]).lower()}")]
        + [decimal_cell(each, signed=True, places=_PLACES) for each in estimate]
        for (score, setting, baseline), estimate in found.items()
    ]
    bars = [
        _bar(f"{score.upper()}, {str(SETTINGS[setting]).lower()}", estimate, setting)
        for (score, setting, baseline), estimate in found.items()
        if baseline == ZERO_SHOT and score in ("ca", "ci", "qa")
    ]
    ends = np.nan_to_num([-0.1, 0.1, *(end for bar in bars for end in (bar.mark.value, *(bar.interval or ())))])
    return Exhibit(
        f"{prefix}differences",
        "Paired differences",
        "Each setting less zero-shot, on the same samples, with 95% intervals. CA is attribution, CI inference, and QA "
        "accuracy.",
        ("Score", "Comparison", "Difference", "Low", "High"),
        rows,
        chart=lying_bars(bars, span=(ends.min(), ends.max()), write=canvas.plain) if bars else "",
        empty="There is no such sample.",
    )


def _bar(label: str, estimate: Estimate, setting: str) -> Bar:
    colour = canvas.ACCENT if setting == GRAPH else canvas.NEUTRAL
    mark = canvas.Mark(estimate.value, _worded(estimate), colour=colour, text=decimal(estimate.value, signed=True))
    return Bar(label, mark, estimate.interval)


def _side(scores: Scores, baseline: str, score: str) -> int:
    """Which side of 0 the whole interval of the graph's gain lies on, if either."""
    estimate = scores.difference(GRAPH, baseline, score)
    return (estimate.low > 0) - (estimate.high < 0) if estimate else 0


def _worded(estimate: Estimate) -> str:
    value, low, high = (decimal(each, signed=True) for each in estimate)
    return value if np.isnan(estimate.low) else f"{value} ({low} to {high})"
