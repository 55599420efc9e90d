"""What a build kept and removed, as exhibits."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode

from diagnosis.reasoning.models import Draft, Removal
from diagnosis.reports.charts.bars import Bar, lying_bars
from diagnosis.reports.charts.canvas import Mark
from diagnosis.reports.exhibits import Cell, Exhibit, count_cell


def build_exhibits(summary: Mapping[str, Any]) -> list[Exhibit]:
    return [_outcomes(summary), _elements(summary), _removed(summary)]


def _link(**query: object) -> str:
    return f"?{urlencode(query)}#samples"


def _outcomes(summary: Mapping[str, Any]) -> Exhibit:
    rows = [
        [Cell(Draft.Outcome(outcome).label), count_cell(count, _link(outcome=outcome))]
        for outcome, count in summary["outcomes"].items()
        if count
    ]
    rows += [[Cell(f"Failed: {why}"), count_cell(n, _link(status="failed"))] for why, n in summary["failures"].items()]
    if summary["protected"]:
        rows.append([Cell("Passed over: the graph is people's work"), count_cell(summary["protected"])])
    rungs = ", ".join(f"{count:,} {rung}" for rung, count in summary["rungs"].items())
    return Exhibit(
        "outcomes",
        "What became of each sample",
        "A graph is sufficient if a language model that sees only the graph reaches the right answer.",
        ("Outcome", "Samples"),
        rows,
        empty="No sample is finished yet.",
        remark=rungs and f"The questions that were kept, on the ladder of causation: {rungs}.",
    )


def _elements(summary: Mapping[str, Any]) -> Exhibit:
    sizes = {name.replace("_", " ").capitalize(): count for name, count in summary["elements"].items()}
    bars = [Bar(name, Mark(count, name, text=f"{count:,}")) for name, count in sizes.items()]
    return Exhibit(
        "elements",
        "Size of the graphs",
        "Objects, attributes, relations and assumptions, in all the graphs together.",
        ("Stage", "Elements"),
        [[Cell(name), count_cell(count)] for name, count in sizes.items() if any(sizes.values())],
        chart=lying_bars(bars),
        empty="No graph has been drafted.",
    )


def _removed(summary: Mapping[str, Any]) -> Exhibit:
    rows = [
        [
            Cell(str(Removal.Stage[each["stage"].upper()].label)),
            Cell(each["kind"]),
            Cell(each["reason"]),
            count_cell(each["count"], _link(kind=each["kind"], reason=each["reason"])),
        ]
        for each in summary["removed"]
    ]
    meaning = "Each count leads to its samples."
    columns = ("Stage", "What", "Why", "Removed")
    return Exhibit("removed", "What each stage removed", meaning, columns, rows, empty="Nothing has been removed.")
