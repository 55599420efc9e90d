"""A finding as a chart and a table, which a page shows and a researcher can take away."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from django.utils.safestring import SafeString

from annotation.formats.spreadsheets import csv_lines
from diagnosis.reports.charts.canvas import element
from diagnosis.reports.intervals import Estimate
from diagnosis.reports.wording import NONE, decimal, percent

_LATEX = {
    **{character: f"\\{character}" for character in "#$%&_{}"},
    **{"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}", "|": r"\textbar{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "*": "{*}", "−": "$-$", "–": "--", "→": r"$\to$"},
}


class Cell(NamedTuple):
    text: str
    value: float | None = None
    """What a CSV holds in place of the text, unrounded."""
    link: str = ""
    tag: str = ""


MISSING = Cell(NONE, math.nan)


def count_cell(number: float, link: str = "") -> Cell:
    return Cell(f"{int(number):,}", int(number), link if number else "")


def share_cell(share: float | None) -> Cell:
    return MISSING if share is None else Cell(percent(share), float(share))


def estimate_cells(share: Estimate) -> list[Cell]:
    return [share_cell(each) for each in share]


def decimal_cell(number: float | None, *, signed: bool = False, places: int = 2) -> Cell:
    written = decimal(number, signed=signed, places=places)
    return MISSING if number is None or written == NONE else Cell(written, float(number))


@dataclass
class Exhibit:
    name: str
    title: str
    meaning: str
    """In plain words, what it shows."""
    columns: Sequence[str] = ()
    rows: Sequence[Sequence[Cell]] = ()
    chart: str = ""
    empty: str = ""
    """Why there is nothing to show, in place of the rows."""
    remark: str = ""
    open_table: bool = False
    """A table that says no more than its chart is folded away."""

    @property
    def numeric(self) -> list[bool]:
        return [any(row[place].value is not None for row in self.rows) for place in range(len(self.columns))]

    @property
    def headings(self) -> list[tuple[str, bool]]:
        return list(zip(self.columns, self.numeric, strict=True))

    @property
    def body(self) -> SafeString:
        """The table's rows as HTML. A template takes ten times as long over a thousand cells."""
        numeric = self.numeric
        return SafeString("".join(element("tr", *map(_html, row, numeric)) for row in self.rows))

    def only(self, *columns: str) -> "Exhibit":
        places = [place for place, name in enumerate(self.columns) if name in columns]
        rows = [[row[place] for place in places] for row in self.rows]
        return replace(self, columns=[self.columns[place] for place in places], rows=rows)

    def as_text(self) -> Iterator[str]:
        """Lines with their columns aligned, for a terminal."""
        table = [self.columns, *([cell.text for cell in row] for row in self.rows)]
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        for row in table:
            cells = zip(row, widths, self.numeric, strict=True)
            yield "  ".join(
                text.rjust(width) if numeric else text.ljust(width) for text, width, numeric in cells
            ).rstrip()

    def as_csv(self) -> Iterator[str]:
        rows = (map(_for_csv, row) for row in self.rows)
        return csv_lines(self.columns, (dict(zip(self.columns, row, strict=True)) for row in rows))

    def as_latex(self) -> Iterator[str]:
        yield "% Needs \\usepackage{booktabs}.\n\\begin{table}\n\\centering\n"
        yield f"\\begin{{tabular}}{{{''.join('r' if each else 'l' for each in self.numeric)}}}\n\\toprule\n"
        yield f"{' & '.join(map(_latex, self.columns))} \\\\\n\\midrule\n"
        for row in self.rows:
            yield f"{' & '.join(_latex(cell.text) for cell in row)} \\\\\n"
        caption = _latex(f"{self.title}. {self.meaning} {self.remark}".strip())
        yield f"\\bottomrule\n\\end{{tabular}}\n\\caption{{{caption}}}\n\\end{{table}}\n"


def _for_csv(cell: Cell) -> str | float | None:
    return None if cell.text == NONE else cell.text if cell.value is None else cell.value


def _html(cell: Cell, numeric: bool) -> SafeString:
    content = element("span", cell.text, class_=f"tag tag-{cell.tag}") if cell.tag else cell.text
    return element(
        "td", element("a", content, href=cell.link) if cell.link else content, class_="number" if numeric else None
    )


def _latex(text: str) -> str:
    return "".join(_LATEX.get(character, character) for character in re.sub(r"[\s\x00-\x1f]+", " ", text))
