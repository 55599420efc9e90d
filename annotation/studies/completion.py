"""Finding labels by their beginnings, with one typo forgiven. No database."""

import heapq
import string
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

_LETTERS = string.ascii_lowercase + " "
SHORTEST_TYPO = 3
LONGEST_TYPO = 30


class LabelIndex:
    """Labels sorted by each of their word-endings, so that one bisection finds all that a prefix matches."""

    def __init__(self, counts: Mapping[str, int]) -> None:
        self.counts = counts
        self._by_rank = sorted(counts, key=counts.__getitem__, reverse=True)
        self._starts = _Sorted((label, rank) for rank, label in enumerate(self._by_rank))
        self._later_words = _Sorted(
            (label[position + 1 :], rank)
            for rank, label in enumerate(self._by_rank)
            if " " in label
            for position, character in enumerate(label)
            if character == " "
        )

    @cached_property
    def words(self) -> set[str]:
        return {word for label in self.counts for word in label.split()}

    def matches(self, query: str, limit: int) -> list[str]:
        """The label itself, then labels that begin with the query, then those with a later word that does."""
        if not query:
            return self._by_rank[:limit]
        ranks = heapq.nsmallest(limit, self._starts.beginning(query))
        ranks += heapq.nsmallest(limit, self._later_words.beginning(query))
        exact = [query] if query in self.counts else []
        return list(dict.fromkeys(exact + [self._by_rank[rank] for rank in ranks]))[:limit]

    def near_matches(self, variants: Iterable[str], limit: int) -> list[str]:
        """Labels that are one of the variants, then labels that begin with one."""
        variants = set(variants)
        whole = sorted(variants & self.counts.keys(), key=lambda label: (-self.counts[label], label))
        ranks = {rank for variant in variants for rank in self._starts.beginning(variant)}
        return list(dict.fromkeys(whole + [self._by_rank[rank] for rank in heapq.nsmallest(limit, ranks)]))[:limit]

    def nearest(self, label: str) -> str | None:
        """The commonest label one typo away."""
        near = [variant for variant in typo_variants(label) if variant in self.counts]
        return max(near, key=self.counts.__getitem__, default=None)


class _Sorted:
    def __init__(self, entries: Iterable[tuple[str, int]]) -> None:
        ordered = sorted(entries)
        self._keys = [key for key, _ in ordered]
        self._ranks = [rank for _, rank in ordered]

    def beginning(self, prefix: str) -> list[int]:
        start = bisect_left(self._keys, prefix)
        return self._ranks[start : bisect_left(self._keys, prefix + "\U0010ffff", start)]


def typo_variants(text: str) -> Iterator[str]:
    """Every text that one lost, extra, wrong or swapped letter turns into this one."""
    if not SHORTEST_TYPO <= len(text) <= LONGEST_TYPO:
        return
    for position in range(len(text) + 1):
        before, after = text[:position], text[position:]
        yield from (before + letter + after for letter in _LETTERS)
        if after:
            yield before + after[1:]
            yield from (before + letter + after[1:] for letter in _LETTERS if letter != after[0])
        if len(after) > 1 and after[0] != after[1]:
            yield before + after[1] + after[0] + after[2:]
