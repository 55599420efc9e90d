from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from annotation.datasets.models import Sample
from diagnosis.method.attribution import claims_of
from diagnosis.reasoning.evaluating.comparing import scores_of
from diagnosis.reasoning.evaluating.findings import by_behaviour, headlines, labelled_runs, score_exhibits
from diagnosis.reasoning.exporting import items_of
from diagnosis.reasoning.models import Case, Evaluation, Reasoning
from diagnosis.reasoning.options import SCORED
from diagnosis.reasoning.prompts import graph_text
from diagnosis.reasoning.summaries import evaluation_summary
from diagnosis.reasoning.views.common import neighbours, samples_context, work_context, work_or_404
from diagnosis.reports.frames import RIGHT_FROM
from diagnosis.reports.views.common import download

_CRITERIA = {"links": "Uses the evidence", "consistent": "Leads to its answer", "supported": "Assumes nothing more"}


def evaluation_page(request: HttpRequest, pk: int) -> HttpResponse:
    evaluation = work_or_404(Evaluation, pk)
    scores, run = scores_of(evaluation), labelled_runs(evaluation).first()
    context = work_context(evaluation, evaluation_summary(evaluation, scores))
    sections = {"All scored samples": score_exhibits(scores)}
    if 0 < len(scores.unspelled) < len(scores):
        sections["Without the graphs that spell out the answer"] = score_exhibits(scores.unspelled, "unspelled-")
    behaviour = by_behaviour(scores, run)
    if "download" in request.GET:
        exhibits = [each for section in sections.values() for each in section]
        return download(request, [*exhibits, behaviour, context["settings"]], f"evaluation-{pk}")
    context |= samples_context(request, items_of(evaluation), [("status", "status")])
    results = run.results.filter(sample__in=[case.sample_id for case in context["page"]]) if run else None
    labels = dict(results.values_list("sample", "behaviour")) if results is not None else {}
    context |= {
        "sections": sections if len(scores) else {},
        "headlines": list(headlines(scores)) if len(scores) else [],
        "behaviour": behaviour,
        "scored": SCORED[evaluation.options.split],
        "lines": [(case, labels.get(case.sample_id)) for case in context["page"]],
        "columns": Reasoning.Setting.labels,
        "unreadable": sum(context["summary"]["unreadable_answers"].values()),
    }
    return render(request, "reasoning/evaluation.html", context)


def case_page(request: HttpRequest, pk: int, sample_id: int) -> HttpResponse:
    evaluation = work_or_404(Evaluation, pk)
    case = get_object_or_404(items_of(evaluation), sample=sample_id)
    run = labelled_runs(evaluation).first()
    context = {
        "work": evaluation,
        "item": case,
        "graph": case.graph,
        "lent": graph_text(case.lent_graph),
        "result": run and run.results.filter(sample=sample_id).exclude(behaviour="").first(),
        "columns": [_column(case, reasoning) for reasoning in case.reasonings.all()],
    }
    return render(request, "reasoning/case.html", context | neighbours(evaluation.items, case.pk))


def _column(case: Case, reasoning: Reasoning) -> dict[str, Any]:
    graded = reasoning.qa is not None and case.sample.kind != Sample.Kind.OPEN
    return {
        "reasoning": reasoning,
        "option": reasoning.chosen_option,
        "verdict": graded and ("right" if (reasoning.qa or 0) >= RIGHT_FROM else "wrong"),
        "triplets": [
            (" ".join(words), found["identified"], ", ".join(filter(None, found["words"])))
            for words, found in zip(claims_of(case.graph), reasoning.triplets, strict=False)
        ],
        "criteria": [(title, reasoning.criteria[name]) for name, title in _CRITERIA.items() if reasoning.criteria],
    }
