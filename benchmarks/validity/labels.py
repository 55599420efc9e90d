"""Similarities against the published ones, and contradictions on model-labelled pairs."""

import csv
from collections import Counter, defaultdict
from pathlib import Path

from annotation.jobs.profiles import PROFILES
from benchmarks.validity.published import records
from diagnosis.method.behaviour import ALIGNED, Thresholds, compare, label_behaviour
from diagnosis.method.contradictions import contradicts, entailment_queries
from diagnosis.method.protocols import DEFAULT, PUBLISHED
from diagnosis.method.statements import Statement
from workers.adapters.embedder import SentenceEmbedder
from workers.adapters.entailment import EntailmentModel

CONTRADICTING = ("opposite", "swapped")


def similarities(folder: Path) -> bool:
    embedder = SentenceEmbedder(PROFILES["paper"].similarity)
    gaps = []
    for record in records(folder, "similarities"):
        really_know, should_know = (
            embedder.embed([str(Statement(*triplet)) for triplet in record[side]])
            for side in ("really_know", "should_know")
        )
        ours = compare(really_know @ should_know.T, protocol=PUBLISHED).similarity
        gaps.append(abs(ours - record["similarity_unmatched_zero"]))
    print(f"{len(gaps)} similarities; the largest difference is {max(gaps):.5f}")
    return max(gaps) <= 0.001


def contradictions(model: str | None) -> bool:
    """Label each pair as a sample of one RK and one SK.

    The target: no contradiction is aligned, and no passive or paraphrase loses that label.
    """
    with Path(__file__).with_name("pairs.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    pairs = [(Statement(*row["really_know"].split(", ")), Statement(*row["should_know"].split(", "))) for row in rows]
    vectors = SentenceEmbedder(PROFILES["compact"].similarity).embed([str(side) for pair in pairs for side in pair])
    queries = [query for pair in pairs for query in entailment_queries(*pair)]
    probabilities = iter(EntailmentModel(model or PROFILES["compact"].contradiction).contradiction(queries))
    counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    wrong = 0
    for row, pair, (first, second) in zip(rows, pairs, vectors.reshape(len(rows), 2, 1, -1), strict=True):
        marked = contradicts(*pair, [next(probabilities) for _ in entailment_queries(*pair)], thresholds=Thresholds())
        comparison = compare(first @ second.T, protocol=DEFAULT)
        before, after = (
            label_behaviour(comparison, thresholds=Thresholds(), protocol=DEFAULT, contradicted=flag).behaviour
            == ALIGNED
            for flag in (False, marked)
        )
        counts[row["set"], row["kind"]].update(pairs=1, marked=int(marked), by_cosine=int(before), aligned=int(after))
        if marked != (row["kind"] in CONTRADICTING):
            wrong += before and row["kind"] in (*CONTRADICTING, "passive", "paraphrase")
            print(f"wrong ({row['set']}, {row['kind']}): {pair[0]} / {pair[1]}; cosine {comparison.similarity:.2f}")
    for (part, kind), count in counts.items():
        print(f"{part:9} {kind:11}", "  ".join(f"{name} {number:2}" for name, number in count.items()))
    return not wrong
