import csv
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import numpy as np
from django.conf import settings

from annotation.datasets.naming import dataset_named
from annotation.graphs.causal.values import Attribute, CausalGraph, Relation, Thing
from annotation.graphs.models import SampleGraph
from annotation.jobs.profiles import PROFILES
from diagnosis.inference.protocols import Refusal
from diagnosis.method.attribution import attribution
from diagnosis.method.splits import lenders
from diagnosis.reasoning.evaluating.scoring import Argument, judge_arguments, match_triplets
from diagnosis.reasoning.prompts import CRITERIA
from diagnosis.reasoning.thresholds import ATTRIBUTION
from workers.adapters.embedder import embedder_named
from workers.adapters.language import TextModel
from workers.adapters.word_vectors import ContextualWords

TARGET = 0.9
CHANCE_MATCHES = 0.05
PROFILE = PROFILES[settings.PROFILE]


def cases(name: str) -> list[Argument]:
    with (Path(__file__).parent / "cases.tsv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["set"] == name]
    return [Argument(_graph(row), row["question"], row["reasoning"], row["answer"]) for row in rows]


def of_dataset(name: str) -> list[Argument]:
    """A sample's rationales, joined. They are faithful to the photo, which a drafted graph may not be."""
    rows = SampleGraph.objects.of(dataset_named(name)).select_related("sample")
    return [
        Argument(row.graph, row.sample.question, " ".join(row.sample.rationales), row.sample.reference_answer)
        for row in rows
        if row.sample.rationales and row.graph.objects
    ]


def rank(faithful: Sequence[Argument]) -> bool:
    """The unrelated reasoning is another case's, with the same graph, question and answer."""
    others = lenders([each.reasoning for each in faithful], seed=0)
    unrelated = [
        each._replace(reasoning=faithful[other].reasoning) for each, other in zip(faithful, others, strict=True)
    ]
    arguments = [*faithful, *unrelated]
    verdicts = []
    for verdict in judge_arguments(arguments, TextModel(PROFILE.judge), lambda: None):
        if isinstance(verdict, Refusal):
            raise SystemExit(verdict.reason)
        verdicts.append(verdict)
    shares = [
        _wins("attribution", [attribution(each, ATTRIBUTION) or 0 for each in _element_scores(arguments)]),
        _wins("judge", [fmean(each.values()) for each in verdicts]),
    ]
    for name in CRITERIA:
        _wins(f"  {name}", [each[name] for each in verdicts])
    return min(shares) >= TARGET


def calibrate() -> None:
    """Set each tuning case's elements against every other tuning case's reasoning."""
    own = cases("tuning")
    others = [each._replace(reasoning=other.reasoning) for each in own for other in own if other != each]
    scores = [score for triplets in _element_scores([*own, *others]) for triplet in triplets for score in triplet]
    count = 3 * sum(len(each.graph.triplets) for each in own)
    # A function word scores 0 whatever the threshold.
    faithful, unrelated = (np.array([each for each in part if each]) for part in (scores[:count], scores[count:]))
    print(f"{CHANCE_MATCHES:.0%} of unrelated elements score above {np.quantile(unrelated, 1 - CHANCE_MATCHES):.3f}")
    print(f"threshold  faithful ({len(faithful)})  unrelated ({len(unrelated)})")
    for threshold in sorted({0.2, 0.3, 0.4, 0.5, 0.6, 0.8, 1.0, ATTRIBUTION}):
        print(f"{threshold:9.2f}  {(faithful > threshold).mean():14.1%}  {(unrelated > threshold).mean():16.1%}")


def _graph(row: dict[str, str]) -> CausalGraph:
    triplets = [each.split(", ") for each in row["triplets"].split("; ")]
    statements = [
        Attribute(Thing(a), b) if r in ("is", "are") else Relation(Thing(a), r, Thing(b)) for a, r, b in triplets
    ]
    return CausalGraph.of([*statements, row["assumption"]])


def _element_scores(arguments: Sequence[Argument]) -> list[list[list[float]]]:
    encoder = ContextualWords(PROFILE.contextual_words, PROFILE.contextual_words_layer)
    found = match_triplets(arguments, encoder, embedder_named(PROFILE.static_words))
    return [[[match.score for match in triplet] for triplet in triplets] for triplets in found]


def _wins(name: str, scores: Sequence[float]) -> float:
    faithful, unrelated = np.reshape(scores, (2, -1))
    wins, ties = (faithful > unrelated).sum(), (faithful == unrelated).sum()
    print(
        f"{name:<13}{wins} of {len(faithful)} wins ({wins / len(faithful):.0%}), {ties} ties; "
        f"mean {faithful.mean():.2f} against {unrelated.mean():.2f}"
    )
    return float(wins / len(faithful))
