"""Printing timings, the worst first."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple


class Timing(NamedTuple):
    group: str
    title: str
    seconds: float
    remark: str = ""


def print_timings(by_size: Mapping[int, Sequence[Timing]]) -> None:
    groups: dict[str, dict[str, dict[int, Timing]]] = defaultdict(lambda: defaultdict(dict))
    for size, timings in by_size.items():
        for timing in timings:
            groups[timing.group][timing.title][size] = timing
    for group, rows in groups.items():
        print(f"\n{group.capitalize() + ', in ms, by samples':64}" + "".join(f"{size:>9,}" for size in by_size))
        for title, row in sorted(rows.items(), key=lambda item: -max(each.seconds for each in item[1].values())):
            cells = "".join(f"{1000 * row[size].seconds:9,.0f}" if size in row else " " * 9 for size in by_size)
            print(f"{title[:63]:64}{cells}  {row[max(row)].remark}")
