"""Models by datasets."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby

import numpy as np
from django.db.models import Count, Sum

from annotation.jobs.models import Job
from diagnosis.method.behaviour import BEHAVIOURS
from diagnosis.reports.charts.bars import stacked_bars
from diagnosis.reports.charts.canvas import FULL, Mark
from diagnosis.reports.exhibits import MISSING, Cell, Exhibit, count_cell, decimal_cell
from diagnosis.reports.findings.behaviour import KEY, STATISTICS, label_marks
from diagnosis.reports.findings.coverage import COUNT_COLUMNS, count_cells
from diagnosis.reports.frames import Link
from diagnosis.reports.mismatches import setting_mismatches
from diagnosis.reports.wording import p_value, short_name
from diagnosis.runs.models import Result, Run
from diagnosis.runs.statuses import visible_runs

MOST_RUNS = 40


def latest_runs() -> list[int]:
    """Each model's latest finished run on each dataset, or else its latest."""
    chosen: dict[tuple[str, int], int] = {}
    rows = visible_runs().values_list("pk", "model", "dataset", "job__status")
    for pk, model, dataset, _ in sorted(rows, key=lambda row: (row[3] != Job.Status.DONE, -row[0])):
        chosen.setdefault((model, dataset), pk)
    return list(chosen.values())[:MOST_RUNS]


class Overview:
    def __init__(self, run_ids: Sequence[int]) -> None:
        runs = visible_runs().select_related("relabelling").filter(pk__in=run_ids)
        self.runs = list(runs.order_by("dataset__name", "model", "pk"))
        self.by_dataset = {dataset: list(runs) for dataset, runs in groupby(self.runs, lambda run: run.dataset)}
        results = Result.objects.filter(run__in=run_ids).order_by()
        self._labels: dict[int, dict[str, int]] = defaultdict(dict)
        self._scores: dict[int, np.ndarray] = defaultdict(lambda: np.zeros(2))
        groups = results.values_list("run", "behaviour").annotate(Count("run"), Sum("score", default=0), Count("score"))
        for run, label, count, *score in groups:
            self._labels[run][label] = count
            self._scores[run] += score
        self._said: dict[int, list[int]] = defaultdict(list)
        for run, said, count in (
            results.filter(labelled=True).values_list("run", "really_know_count").annotate(Count("run"))
        ):
            self._said[run] += [said] * count

    @property
    def warnings(self) -> list[str]:
        found = [each.text for runs in self.by_dataset.values() for each in setting_mismatches(runs)]
        sizes = {
            dataset: {sum(self._labels[run.pk].values()) for run in runs} for dataset, runs in self.by_dataset.items()
        }
        return [
            *found,
            *(f"{run} is being relabelled." for run in self.runs if run.relabelling and run.relabelling.active),
            *(
                f"The runs on {dataset} cover different numbers of samples."
                for dataset, own in sizes.items()
                if len(own) > 1
            ),
            *(
                f"{run} is {run.queued_job.status}, so its figures are partial."
                for run in self.runs
                if run.queued_job.status != Job.Status.DONE
            ),
        ]

    def exhibits(self, links: dict[int, Link]) -> list[Exhibit]:
        counts = {run.pk: [self._labels[run.pk].get(label, 0) for label in BEHAVIOURS] for run in self.runs}
        bars: list[tuple[str, Sequence[Mark]]] = []
        for dataset, runs in self.by_dataset.items():
            if labelled := [run for run in runs if sum(counts[run.pk])]:
                bars.append((dataset.name, []))
                bars += [(_name(run), label_marks(counts[run.pk], links[run.pk])) for run in labelled]
        named = {run: [Cell(run.dataset.name), Cell(_name(run), link=run.get_absolute_url())] for run in self.runs}
        return [
            Exhibit(
                "behaviours",
                "Behaviour",
                "The number of samples with each label, for each model on each dataset.",
                ("Dataset", "Model", *map(str.capitalize, BEHAVIOURS)),
                [
                    [
                        *cells,
                        *(count_cell(mark.value, mark.link) for mark in label_marks(counts[run.pk], links[run.pk])),
                    ]
                    for run, cells in named.items()
                    if sum(counts[run.pk])
                ],
                stacked_bars(bars, key=KEY, width=FULL) if bars else "",
                empty="None of these runs has a label. Labels need approved SHOULD-KNOWs.",
            ),
            Exhibit(
                "scores",
                "Score, and its link to behaviour",
                "The mean score is accuracy for closed questions and BERTScore for open ones, pooled. Spearman's "
                "correlation and mutual information (MI, in nats) tell how far similarity to the SHOULD-KNOWs goes "
                "with the score. Both are near 0 without a link, and need 30 samples. p is how often shuffled scores "
                "show as strong a link.",
                ("Dataset", "Model", "Scored", "Score", "Spearman", "Spearman's p", "MI", "MI's p"),
                [[*cells, *self._score_cells(run)] for run, cells in named.items()],
            ),
            Exhibit(
                "really-knows",
                "Reasons given",
                "The samples that gave any REALLY-KNOW (RK), the RKs in all, and their median and quartiles a sample.",
                ("Dataset", "Model", *COUNT_COLUMNS),
                [[*cells, *count_cells(np.array(self._said[run.pk]))] for run, cells in named.items()],
            ),
        ]

    def _score_cells(self, run: Run) -> list[Cell]:
        total, scored = self._scores[run.pk]
        cells = [count_cell(scored), decimal_cell(total / scored if scored else None)]
        for name in STATISTICS:
            found = run.statistics.get(name, {})
            p = found.get("p_value")
            cells += [decimal_cell(found.get("value")), MISSING if p is None else Cell(p_value(p), p)]
        return cells


def _name(run: Run) -> str:
    return f"{short_name(run.model)} (run {run.pk})"
