"""Scores and behaviour labels, for a run's first labelling and for every later one."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from django.db import transaction

from annotation.datasets.models import Sample
from annotation.graphs.models import ShouldKnow
from annotation.jobs.control import repeat_steps
from annotation.jobs.models import Job, Step
from annotation.jobs.stages import WHOLE_JOB
from diagnosis.inference.embeddings import embeddings_of
from diagnosis.method import behaviour
from diagnosis.method.answers import score_answer
from diagnosis.method.contradictions import contradicts, entailment_queries
from diagnosis.method.statements import Statement
from diagnosis.runs.models import Result, Run
from diagnosis.runs.plan import SUMMARISE
from diagnosis.runs.stages.tools import Bench, Overtaken
from diagnosis.runs.staleness import REVIEWED_FIELDS, review_experiments

RELABEL_BATCH = 250
NO_SHOULD_KNOW = "The sample has no SHOULD-KNOWs."
NO_REALLY_KNOW = "The model gave no REALLY-KNOWs."

_LABEL_FIELDS = (
    *("should_know_ids", "matches", "really_know_count", "should_know_count"),
    *("similarity", "contradicted", "behaviour", "extent", "label_reason"),
)


def label(bench: Bench) -> None:
    scores = _scores(bench, list(bench.results()))
    while bench.claim.unfinished:
        bench.run.refresh_from_db()
        changes = _label_changes(bench, list(bench.results()))
        with suppress(Overtaken), bench.claim.finishing():
            bench.hold_round()
            for pk, fields in changes.items():
                Result.objects.filter(pk=pk).update(
                    **fields, score=scores.get(pk), labelled=True, finished=bench.ends_sample
                )
            _summarise_afterwards(bench.claim.job)


def relabel(bench: Bench) -> None:
    """Each batch stands by itself, so a repeat of the step goes on where this one stopped."""
    outdated = bench.run.results.filter(label_outdated=True)
    while results := list(outdated.only("really_know", *REVIEWED_FIELDS, *_LABEL_FIELDS)[:RELABEL_BATCH]):
        bench.claim.check()
        bench.run.refresh_from_db()
        review_experiments(bench.run, results)
        changes = _label_changes(bench, results)
        with suppress(Overtaken), transaction.atomic():
            bench.hold_round()
            # New thresholds change most results in one of a few ways.
            alike = defaultdict(list)
            for pk, fields in changes.items():
                alike[json.dumps(fields)].append(pk)
            for ids in alike.values():
                Result.objects.filter(pk__in=ids).update(**changes[ids[0]], label_outdated=False)
    with bench.claim.finishing():
        pass


def _summarise_afterwards(job: Job) -> None:
    """A sample that is retried gets its label after the statistics were made."""
    if job.steps.filter(stage=SUMMARISE.name, item=WHOLE_JOB).exclude(status=Step.Status.PENDING).exists():
        repeat_steps(job, stages=[SUMMARISE], items=[WHOLE_JOB])


def _scores(bench: Bench, results: Sequence[Result]) -> dict[int, float | None]:
    scores: dict[int, float | None] = {}
    open_results = []
    for result in results:
        sample = result.sample
        if sample.kind != Sample.Kind.OPEN:
            form = {"kind": sample.kind, "choices": sample.choices, "answers": sample.answers}
            scores[result.pk] = score_answer(result.parsed_answer, **form)
        elif sample.answers and result.parsed_answer:
            open_results.append(result)
        elif sample.answers:
            scores[result.pk] = 0.0
    if open_results:
        answers = [each.parsed_answer or "" for each in open_results]
        f1 = bench.scorer().f1(answers, [each.sample.answers for each in open_results])
        scores.update(zip((each.pk for each in open_results), f1, strict=True))
    return scores


def _label_changes(bench: Bench, results: Sequence[Result]) -> dict[int, dict[str, Any]]:
    """Return the fields that change for each result. Models are loaded only for what was not worked out before."""
    before = {each.pk: {name: getattr(each, name) for name in _LABEL_FIELDS} for each in results}
    stated = _should_know_statements(bench.run, results)
    should_know = {each.pk: list(stated[each.sample_id].values()) for each in results}
    unmatched = []
    for result in results:
        ids, result.matches = list(stated[result.sample_id]), list(map(dict, result.matches))
        if ids != result.should_know_ids or not result.matches:
            result.should_know_ids, result.matches, result.similarity = ids, [], None
            result.really_know_count, result.should_know_count = len(result.really_know), len(ids)
            unmatched += [result] if ids and result.really_know else []
    _match(bench, unmatched, should_know)
    _ask_about_contradictions(bench, [each for each in results if _in_question(bench.run, each)], should_know)
    for result in results:
        _name_behaviour(bench.run, result, should_know[result.pk])
    return {
        each.pk: {name: getattr(each, name) for name, value in before[each.pk].items() if getattr(each, name) != value}
        for each in results
    }


def _should_know_statements(run: Run, results: Sequence[Result]) -> dict[int, dict[int, Statement]]:
    """By sample and id. Leaving their boxes unread saves most of the time."""
    rows = ShouldKnow.objects.at(run.should_know_version).filter(sample__in=[each.sample_id for each in results])
    found: dict[int, dict[int, Statement]] = defaultdict(dict)
    for row in rows.values_list("pk", "sample", *Statement._fields):
        found[row[1]][row[0]] = Statement(*row[2:])
    return found


def _match(bench: Bench, results: Sequence[Result], should_know: Mapping[int, list[Statement]]) -> None:
    if not results:
        return
    texts = [str(statement) for each in results for statement in (*each.statements, *should_know[each.pk])]
    vectors = embeddings_of(texts, bench.similarity())
    for result in results:
        said, wanted = ([vectors[str(each)] for each in side] for side in (result.statements, should_know[result.pk]))
        cosines = np.array(said) @ np.array(wanted).T
        result.similarity = behaviour.compare(cosines, protocol=bench.run.options.protocol).similarity
        result.matches = [
            {**match._asdict(), "cosine": round(match.cosine, 6), "contradiction": None, "contradicts": None}
            for match in behaviour.match_statements(cosines)
        ]


def _comparison(result: Result) -> behaviour.Comparison:
    return behaviour.Comparison(result.similarity or 0.0, result.really_know_count, result.should_know_count)


def _in_question(run: Run, result: Result) -> bool:
    return bool(result.matches) and behaviour.needs_contradiction_check(
        _comparison(result), thresholds=run.thresholds, protocol=run.options.protocol
    )


def _ask_about_contradictions(
    bench: Bench, results: Sequence[Result], should_know: Mapping[int, list[Statement]]
) -> None:
    asked = [
        (match, entailment_queries(each.statements[match["really_know"]], should_know[each.pk][match["should_know"]]))
        for each in results
        for match in each.matches
        if match["contradiction"] is None
    ]
    pairs = list(dict.fromkeys(pair for _, queries in asked for pair in queries))
    answers = dict(zip(pairs, bench.judge().contradiction(pairs), strict=True)) if pairs else {}
    for match, queries in asked:
        match["contradiction"] = [answers[pair] for pair in queries]


def _name_behaviour(run: Run, result: Result, should_know: Sequence[Statement]) -> None:
    missing = [(NO_SHOULD_KNOW, should_know), (NO_REALLY_KNOW, result.really_know)]
    result.label_reason = " ".join(reason for reason, present in missing if not present)
    checked = [match for match in result.matches if match["contradiction"] is not None]
    said = result.statements
    for match in checked:
        pair = said[match["really_know"]], should_know[match["should_know"]]
        match["contradicts"] = contradicts(*pair, match["contradiction"], thresholds=run.thresholds)
    result.contradicted = any(match["contradicts"] for match in checked) if checked else None
    result.behaviour = result.extent = ""
    if not result.label_reason:
        found = behaviour.label_behaviour(
            _comparison(result),
            thresholds=run.thresholds,
            protocol=run.options.protocol,
            contradicted=bool(result.contradicted),
        )
        result.behaviour, result.extent = found.behaviour, found.extent or ""
