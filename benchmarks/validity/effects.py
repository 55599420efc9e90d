"""Effects against brute force, against EconML, and against simulated truth."""

from collections.abc import Iterator
from pathlib import Path
from time import process_time

import numpy as np

from benchmarks.validity.published import records
from benchmarks.validity.references import brute_force_effects, econml_boosted_fit
from benchmarks.validity.simulation import draw_model, simulate
from diagnosis.method.designs import complete_design, published_design
from diagnosis.method.estimating import boosted_fit, draw_folds, estimate_effects
from diagnosis.method.outcomes import closed_outcomes
from diagnosis.method.protocols import DEFAULT, PUBLISHED

Table = tuple[np.ndarray, np.ndarray]

# EconML takes a quarter of a second for each concept and split.
_COMPARED_SPLITS = 15


def exact(folder: Path) -> bool:
    random = np.random.default_rng(0)
    designs = [complete_design(concepts) for concepts in range(1, 8) for _ in range(30)]
    tables = {
        "random": [(hidden, random.integers(2, size=len(hidden)).astype(float)) for hidden in designs],
        "published": list(_published_tables(folder)),
    }
    gaps = []
    for name, group in tables.items():
        found = [
            estimate_effects(*table, protocol=DEFAULT, seed=0).effect - brute_force_effects(*table) for table in group
        ]
        gaps.append(np.abs(np.concatenate(found)).max())
        print(f"{len(group)} {name} tables; the largest difference from brute force is {gaps[-1]:.1e}")
    return bool(max(gaps) <= 1e-9)


def boosted(folder: Path) -> bool:
    """Trees break tied splits at random, so EconML's difference from itself under another seed is shown too."""
    hidden = published_design(6, seed=0)
    model, _ = draw_model(6, 4, np.random.default_rng(0))
    gaps = []
    for rows, outcome in [*_published_tables(folder), (hidden, model(~hidden))]:
        folds = draw_folds(len(rows), seed=0, splits=_COMPARED_SPLITS)
        ours = boosted_fit(~rows, outcome[:, np.newaxis], folds=folds, seed=0)[0][:, 0]
        start = process_time()
        theirs, reseeded = (econml_boosted_fit(~rows, outcome, folds, seed=seed)[0] for seed in (0, 1000))
        middle = process_time()
        estimate_effects(rows, outcome, protocol=PUBLISHED, seed=0)
        gaps.append(np.abs(ours - theirs).max())
        print(
            f"{rows.shape[1]} concepts: differs from EconML by {gaps[-1]:.4f}, and EconML from itself by "
            f"{np.abs(theirs - reseeded).max():.4f}; CPU seconds for 100 splits: {process_time() - middle:.2f}, "
            f"against {(middle - start) * 50 / _COMPARED_SPLITS:.0f} (scaled up)"
        )
    return bool(max(gaps) <= 0.02)


def simulated() -> bool:
    met = True
    print("concepts  active  mean error  coverage  inert looked used  inert called used  strong found")
    for concepts in (10, 15, 20):
        for active in (3, 5, concepts):
            found = simulate(concepts=concepts, active=active, models=200 if active <= 5 else 100, seed=0)
            print("{:8}  {:6}  {:10.3f}  {:8.1%}  {:17.0%}  {:17}  {:12.1%}".format(concepts, active, *found))
            close = found.mean_error <= (0.02 if active <= 5 else 0.05)
            met = met and close and found.coverage >= 0.9 and not found.inert_called_used
    return met


def _published_tables(folder: Path) -> Iterator[Table]:
    for record in records(folder, "occlusion_tables"):
        rows = [{"hidden": [], "answer": record["answer"]}, *record["counterfactuals"]]
        hidden = np.array([[concept in row["hidden"] for concept in record["concepts"]] for row in rows])
        if outcomes := closed_outcomes(record["answer"], [row["answer"] for row in rows], kind="short", choices=None):
            yield hidden, outcomes.same
