"""The statistics that pages must not have to work out."""

from dataclasses import asdict
from typing import Any

import numpy as np

from annotation.graphs.versions import should_knows_of
from diagnosis.inference.embeddings import stored_embeddings
from diagnosis.method.behaviour import Comparison, chance_comparisons
from diagnosis.method.dependence import mutual_information, spearman
from diagnosis.method.statements import statement_of
from diagnosis.runs.models import Run
from diagnosis.runs.stages.tools import Bench

CHANCE_SAMPLES = 2000


def summarise(bench: Bench) -> None:
    """Store `spearman`, `mutual_information`, and `chance`: the comparisons with other samples' SKs."""
    while True:
        bench.run.refresh_from_db()
        run = bench.run
        # A later relabelling's own summary will follow it.
        if run.results.filter(label_outdated=True).exists():
            break
        if Run.objects.filter(pk=run.pk, label_round=run.label_round).update(statistics=_statistics(run)):
            break
    with bench.claim.finishing():
        pass


def _statistics(run: Run) -> dict[str, Any]:
    # New thresholds change none of these.
    version = run.should_know_version
    if run.statistics.get("of") == (basis := [version, run.results.filter(labelled=True).count()]):
        return run.statistics
    pairs = run.results.filter(similarity__isnull=False, score__isnull=False).values_list("similarity", "score")
    similarities, scores = np.array(list(pairs), dtype=float).reshape(-1, 2).T
    seed = run.options.seed
    return {
        "of": basis,
        "spearman": asdict(spearman(similarities, scores, seed=seed)),
        "mutual_information": asdict(mutual_information(similarities, scores, seed=seed)),
        "chance": _chance(run),
    }


def _chance(run: Run) -> list[Comparison]:
    results = list(run.results.filter(similarity__isnull=False).only("run", "sample", "really_know"))
    drawn = np.random.default_rng(run.options.seed).permutation(len(results))[:CHANCE_SAMPLES]
    results = [results[index] for index in sorted(drawn)]
    rows = should_knows_of([each.sample_id for each in results], version=run.should_know_version)
    texts = [
        ([str(each) for each in result.statements], [str(statement_of(row.triplet)) for row in rows[result.sample_id]])
        for result in results
    ]
    revision = run.helpers.get("similarity", {}).get("revision", "")
    vectors = stored_embeddings({text for said, wanted in texts for text in said + wanted}, revision=revision)
    known = [(said, wanted) for said, wanted in texts if wanted and vectors.keys() >= {*said, *wanted}]
    said, wanted = ([np.array([vectors[text] for text in pair[side]]) for pair in known] for side in (0, 1))
    return chance_comparisons(said, wanted, protocol=run.options.protocol, seed=run.options.seed)
