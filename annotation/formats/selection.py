"""Taking part of a benchmark."""

import hashlib
import heapq
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import count

from annotation.formats.faults import BadValue, shown
from annotation.formats.samples import MAX_CATEGORY_LENGTH, SampleRecord
from annotation.formats.values import field_name


@dataclass
class Selection:
    categories: list[str] = field(default_factory=list)
    prefixes: list[str] = field(default_factory=list)
    per_category: int | None = None
    """With prefixes, so many for each prefix."""
    pick: int | None = None
    seed: int = 0


class Selector:
    """Takes samples as they stream past, and holds only those that may yet be chosen.

    A draw takes the ids with the lowest seeded hashes. So it does not depend on the order or the form of the
    files, and a larger draw contains a smaller one.
    """

    def __init__(self, selection: Selection) -> None:
        self.selection = selection
        self._categories = {field_name(category): category for category in selection.categories}
        # Longest first, so that a question counts for the most exact prefix.
        prefixes = sorted(filter(None, map(_plain, selection.prefixes)), key=len, reverse=True)
        self._prefixes = {prefix: re.compile(re.escape(prefix) + r"(?![a-z0-9])") for prefix in prefixes}
        self._held: dict[str, list[tuple[int, int, SampleRecord]]] = defaultdict(list)
        self._order = count()
        self._seen: Counter[str] = Counter()
        self._met_prefixes: set[str] = set()

    @property
    def offered(self) -> int:
        return self._seen.total()

    def offer(self, sample: SampleRecord) -> bool:
        """Return whether the sample is held."""
        self._seen[sample.category] += 1
        group = field_name(sample.category)
        if self._categories and group not in self._categories:
            return False
        if self._prefixes:
            question = _plain(sample.question)
            group = next((prefix for prefix, pattern in self._prefixes.items() if pattern.match(question)), "")
            if not group:
                return False
            self._met_prefixes.add(group)
            sample.category = sample.category or group[:MAX_CATEGORY_LENGTH]
        per_category = self.selection.per_category
        held, room = self._held[group if per_category else ""], per_category or self.selection.pick
        entry = (-self._rank(sample) if room else 0, next(self._order), sample)
        if not room or len(held) < room:
            heapq.heappush(held, entry)
            return True
        return heapq.heappushpop(held, entry) is not entry

    def chosen(self) -> list[SampleRecord]:
        """Return the samples in the order of the files. Raise BadValue if a filter met nothing, as after a typo."""
        present = {field_name(category) for category in self._seen}
        if missing := [given for name, given in self._categories.items() if name not in present]:
            known = ", ".join(f"{name} ({number:,})" for name, number in self._seen.most_common(70) if name)
            hint = f"The categories are: {known}." if known else "These files give no categories."
            raise BadValue(f"No question has the category {shown(missing[0])}. {hint}")
        if missing := [prefix for prefix in self._prefixes if prefix not in self._met_prefixes]:
            raise BadValue(f"No question starts with {shown(missing[0])}.")
        entries = sorted((entry for held in self._held.values() for entry in held), reverse=True)
        return [sample for _, _, sample in sorted(entries[: self.selection.pick], key=lambda entry: entry[1])]

    def _rank(self, sample: SampleRecord) -> int:
        return int.from_bytes(hashlib.sha256(f"{self.selection.seed} {sample.key}".encode()).digest()[:8])


def make_open(sample: SampleRecord, question: str = "") -> None:
    """Turn a choice into an open question, with the right option as its reference answer."""
    if sample.kind == "choice":
        sample.kind, sample.choices, sample.question = "open", [], question or sample.question


def _plain(text: str) -> str:
    return " ".join(text.casefold().split()).rstrip(".… ")
