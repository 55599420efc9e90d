"""An evaluation's steps."""

from collections.abc import Sequence
from statistics import fmean

from django.db.models import prefetch_related_objects

from annotation.datasets.models import Sample
from diagnosis.inference.protocols import Refusal
from diagnosis.inference.replies import key_of
from diagnosis.method.answers import score_answer
from diagnosis.method.attribution import attribution, is_identified
from diagnosis.method.leakage import spells_out
from diagnosis.method.overlap import bleu, rouge
from diagnosis.reasoning.bench import Bench
from diagnosis.reasoning.evaluating.asking import openings_of, reasonings_of
from diagnosis.reasoning.evaluating.scoring import Argument, judge_arguments, match_triplets
from diagnosis.reasoning.models import Case, Evaluation, Reasoning
from diagnosis.reasoning.removing import finishing_case, forget_stray_replies

WITHDRAWN = "A participant withdrew work that one of its graphs rested on."


def reason(bench: Bench[Evaluation]) -> None:
    if not (cases := _open_cases(bench)):
        return
    model = bench.model()
    openings = openings_of(model, bench.run, cases)
    try:
        for case, reasonings in reasonings_of(model, openings, bench.claim.check).items():
            if isinstance(reasonings, Refusal):
                bench.claim.fail(case.pk, reasonings.reason)
            else:
                _store(bench, case, reasonings)
    finally:
        forget_stray_replies({asked: key_of(model, request) for asked, request in openings.items()})


def _store(bench: Bench[Evaluation], case: Case, reasonings: Sequence[Reasoning]) -> None:
    sample = case.sample
    case.spells_out = spells_out(
        case.graph, question=sample.question, kind=sample.kind, choices=sample.choices, answers=sample.answers
    )
    with finishing_case(bench.claim, case):
        Reasoning.objects.bulk_create(reasonings)
        case.save(update_fields=["spells_out"])


def measure(bench: Bench[Evaluation]) -> None:
    if not (reasonings := _reasonings(cases := _open_cases(bench))):
        return
    threshold = bench.run.method["attribution_threshold"]
    found = match_triplets(list(map(_argument, reasonings)), bench.contextual_words(), bench.static_words())
    for each, triplets in zip(reasonings, found, strict=True):
        bench.claim.check()
        scores = [[match.score for match in matches] for matches in triplets]
        each.ca = attribution(scores, threshold)
        each.triplets = [
            {
                "identified": is_identified(own, threshold),
                "scores": [round(score, 3) for score in own],
                "words": [match.words if match.score > threshold else None for match in matches],
            }
            for own, matches in zip(scores, triplets, strict=True)
        ]
        each.qa = _answer_score(bench, each)
        if references := each.case.sample.rationales:
            each.bleu, each.rouge = bleu(each.text, references), rouge(each.text, references)
    for case in cases:
        with finishing_case(bench.claim, case):
            Reasoning.objects.bulk_update(case.reasonings.all(), ["ca", "triplets", "qa", "bleu", "rouge"])


def judge(bench: Bench[Evaluation]) -> None:
    for case in _open_cases(bench):
        reasonings = _reasonings([case])
        verdicts = judge_arguments(list(map(_argument, reasonings)), bench.judge(), bench.claim.check)
        for each, verdict in zip(reasonings, verdicts, strict=True):
            if isinstance(verdict, Refusal):
                bench.claim.fail(case.pk, verdict.reason)
                break
            each.criteria, each.ci = verdict, fmean(verdict.values())
        else:
            with bench.claim.finishing(case.pk):
                Reasoning.objects.bulk_update(reasonings, ["criteria", "ci"])
                Case.objects.filter(pk=case.pk).update(finished=True)


def _open_cases(bench: Bench[Evaluation]) -> list[Case]:
    cases = bench.open_items(bench.run.items)
    for case in cases:
        if not (case.content and case.lent_content):
            bench.claim.fail(case.pk, WITHDRAWN)
    return [case for case in cases if case.pk in bench.claim.unfinished]


def _reasonings(cases: Sequence[Case]) -> list[Reasoning]:
    prefetch_related_objects(cases, "reasonings")
    return [each for case in cases for each in case.reasonings.all()]


def _argument(reasoning: Reasoning) -> Argument:
    """The judge is told the model's own answer, never the right one."""
    case = reasoning.case
    return Argument(case.graph, case.sample.question, reasoning.text, reasoning.chosen_option or reasoning.answer)


def _answer_score(bench: Bench[Evaluation], reasoning: Reasoning) -> float | None:
    sample = reasoning.case.sample
    if sample.kind != Sample.Kind.OPEN:
        return score_answer(reasoning.parsed_answer, kind=sample.kind, choices=sample.choices, answers=sample.answers)
    return bench.scorer().f1([reasoning.parsed_answer or ""], [sample.answers])[0] if sample.answers else None
