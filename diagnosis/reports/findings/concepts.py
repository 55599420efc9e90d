"""What the model says, leaves out and leans on."""

from typing import NamedTuple

import numpy as np

from diagnosis.reports.charts.bars import Bar, histogram, lying_bars
from diagnosis.reports.charts.canvas import ACCENT, LABEL_COLOURS, NEUTRAL, WARM, Mark, effect_colour
from diagnosis.reports.exhibits import Cell, Exhibit, count_cell, decimal_cell, share_cell
from diagnosis.reports.facts import Kind
from diagnosis.reports.findings.behaviour import why_no_labels
from diagnosis.reports.frames import EFFECT_BINS, Frame, Link, effect_bins, telling
from diagnosis.reports.patterns import PATTERNS, SAME
from diagnosis.reports.wording import counted, decimal, percent

MOST_CONCEPTS, CHARTED_CONCEPTS = 30, 10
VERDICTS = {
    "expected": ("expected", "in the SHOULD-KNOWs, used", LABEL_COLOURS["aligned"]),
    "ignored": ("ignored", "in the SHOULD-KNOWs, not used", LABEL_COLOURS["expanded"]),
    "shortcut": ("unexpected", "not in them, used", LABEL_COLOURS["divergent"]),
    "claimed": ("claimed", "not in them, stated, not used", NEUTRAL),
}


class Ranked(NamedTuple):
    concept: str
    samples: int
    out_of: int


def most_missed(frame: Frame) -> list[Ranked]:
    wanted, missed = frame.tally(Kind.WANTED), list(frame.tally(Kind.MISSED).items())[:MOST_CONCEPTS]
    return [Ranked(concept, samples, wanted[concept][0]) for concept, (samples, _) in missed]


def most_often(frame: Frame, use: str) -> list[Ranked]:
    """Concepts by the samples with this use of them, out of those whose experiment could tell."""
    words = frame.facts.words
    found, tested = (_samples_by_word(frame, frame.uses[each]) for each in (use, "known"))
    least = max(1, np.sort(found)[-MOST_CONCEPTS:][0])
    codes = sorted(np.flatnonzero(found >= least).tolist(), key=lambda code: (-found[code], tested[code], words[code]))
    return [Ranked(words[code], int(found[code]), int(tested[code])) for code in codes[:MOST_CONCEPTS]]


def why_no_effects(frame: Frame) -> str:
    if frame.run.options.labels_only:
        return "The run was for labels only, so nothing was hidden."
    return "No effects have been measured" + (
        " yet." if frame.pending.any() else ". “What is missing, and why” tells why."
    )


def missed(frame: Frame, link: Link) -> Exhibit:
    return _ranking(
        Exhibit(
            "missed",
            "Concepts it misses",
            "SHOULD-KNOW concepts that none of its reasons name, out of the samples that call for them.",
            empty="Its reasons name every SHOULD-KNOW concept." if sum(frame.label_counts()) else why_no_labels(frame),
        ),
        most_missed(frame),
        link,
        LABEL_COLOURS["divergent"],
    )


def uses(frame: Frame, link: Link) -> dict[str, Exhibit]:
    tested = "out of the samples where it was tested"
    kinds = {
        "used": (
            ACCENT,
            "Concepts it leans on",
            f"Hiding the concept moved the answer or its probability, {tested}.",
            "No concept moved an answer.",
        ),
        "unexpected": (
            WARM,
            "Unexpected concepts it uses",
            f"Shortcuts: the answer rested on the concept, though no SHOULD-KNOW names it, {tested}.",
            "No answer was found to rest on a concept outside its SHOULD-KNOWs.",
        ),
        "idle": (
            NEUTRAL,
            "Stated concepts that do nothing",
            f"The model gave the concept as a reason, yet hiding it made too little difference, {tested}.",
            "No stated concept was found to do nothing.",
        ),
        "ignored": (
            LABEL_COLOURS["expanded"],
            "SHOULD-KNOW concepts it ignores",
            f"A SHOULD-KNOW names the concept, yet the answer did not rest on it, {tested}.",
            "No SHOULD-KNOW concept was found to be ignored.",
        ),
    }
    return {
        use: _ranking(
            Exhibit(use, title, meaning, empty=empty if len(frame.regions) else why_no_effects(frame)),
            most_often(frame, use),
            link,
            colour,
        )
        for use, (colour, title, meaning, empty) in kinds.items()
    }


def patterns(frame: Frame, link: Link) -> Exhibit:
    exhibit = Exhibit(
        "patterns",
        "Patterns in its reasons",
        "Samples with a REALLY-KNOW that repeats a SHOULD-KNOW; joins its two concepts by another relation; turns its "
        "relation round; or gives a property (“mug is white”) of a concept that it relates to another.",
        ("Pattern", "Samples", "Share of samples", "REALLY-KNOWs"),
        empty=why_no_labels(frame),
    )
    if not (total := sum(frame.label_counts())):
        return exhibit
    tally, bars, rows = frame.tally(Kind.PATTERN), [], []
    for pattern, title in PATTERNS.items():
        samples, times = tally.get(pattern, (0, 0))
        address, colour = link(pattern=pattern), LABEL_COLOURS["aligned"] if pattern == SAME else ACCENT
        tip = f"{counted(times, 'REALLY-KNOW')} in {counted(samples, 'sample')}"
        bars.append(Bar(title, Mark(samples, tip, address, colour, f"{samples:,} of {total:,}"), whole=total))
        rows.append([Cell(title), count_cell(samples, address), share_cell(samples / total), count_cell(times)])
    describing, compared = frame.tally(Kind.DESCRIBING), ~np.isnan(frame.similarity)
    said, wanted = (
        percent(describing.get(side, (0, 0))[1] / max(1, counts[compared].sum()))
        for side, counts in (("really-know", frame.said), ("should-know", frame.wanted))
    )
    exhibit.rows, exhibit.chart = rows, lying_bars(bars)
    exhibit.remark = f"In all, {said} of its reasons give a property, against {wanted} of the SHOULD-KNOWs."
    return exhibit


def spread(frame: Frame, link: Link) -> Exhibit:
    exhibit = Exhibit(
        "effects",
        "The spread of effects",
        "Concepts by their effect. At +1 the answer always changes when the concept is hidden; at 0 hiding it changes "
        "nothing; below 0 the concept works against the answer.",
        ("Effect near", "Concepts"),
        empty=why_no_effects(frame),
    )
    if not len(effects := telling(frame.regions)["effect"]):
        return exhibit
    counts = np.bincount(effect_bins(effects), minlength=len(EFFECT_BINS)).tolist()
    marks = [
        Mark(
            count,
            f"Near {size:g}: {counted(count, 'concept')}",
            link(effect=size),
            effect_colour(size) if size else NEUTRAL,
        )
        for size, count in zip(EFFECT_BINS, counts, strict=True)
    ]
    exhibit.chart = histogram([[mark] for mark in marks], span=(-1.05, 1.05), title="Effect")
    exhibit.rows = [
        [decimal_cell(size, places=1), count_cell(mark.value, mark.link)]
        for size, mark in zip(EFFECT_BINS, marks, strict=True)
    ]
    exhibit.remark = f"{counted(len(effects), 'concept')}, with a mean size of {decimal(np.abs(effects).mean())}."
    if covered := len(frame.regions) - len(effects):
        exhibit.remark += f" Left out: {covered:,} too covered by others for a lack of effect to count."
    return exhibit


def verdicts(frame: Frame, link: Link) -> Exhibit:
    exhibit = Exhibit(
        "verdicts",
        "Audit: expected and used",
        "Every tested concept, by whether a SHOULD-KNOW names it and whether the answer rests on it.",
        ("Verdict", "Meaning", "Concepts"),
        empty=why_no_effects(frame),
    )
    if not len(frame.regions):
        return exhibit
    found = [
        (verdict, meaning, Mark(count, f"{verdict}: {meaning}", link(use=use), colour, f"{count:,}"))
        for verdict, (use, meaning, colour) in VERDICTS.items()
        for count in [int(frame.uses[use].sum())]
    ]
    exhibit.rows = [[Cell(name), Cell(meaning), count_cell(mark.value, mark.link)] for name, meaning, mark in found]
    exhibit.chart, exhibit.open_table = lying_bars([Bar(name, mark) for name, _, mark in found]), True
    faithful, stated, used = (int(frame.uses[use].sum()) for use in ("faithful", "stated", "used"))
    exhibit.remark = (
        f"Faithfulness: it uses {faithful:,} of the {stated:,} concepts that it states, and states "
        f"{faithful:,} of the {used:,} that it uses."
    )
    if undecided := len(frame.regions) - sum(mark.value for *_, mark in found):
        exhibit.remark += f" {undecided:,} more are mostly covered, unconfirmed, discounted or without SHOULD-KNOWs."
    return exhibit


def _samples_by_word(frame: Frame, chosen: np.ndarray) -> np.ndarray:
    """Two regions of one sample may have one name, as "dog" and "dogs" do."""
    words = max(1, len(frame.facts.words))
    keys = np.sort(frame.regions["row"][chosen].astype(np.int64) * words + frame.regions["word"][chosen])
    return np.bincount(keys[np.diff(keys, prepend=-1) > 0] % words, minlength=words)


def _ranking(exhibit: Exhibit, ranked: list[Ranked], link: Link, colour: str) -> Exhibit:
    """The exhibit's name is that of the filter which finds a concept's samples."""
    marks = [
        Mark(samples, f"{concept}: {counted(samples, 'sample')}", link(**{exhibit.name: concept}), colour)
        for concept, samples, _ in ranked
    ]
    both = list(zip(ranked, marks, strict=True))
    exhibit.columns = ("Concept", "Samples", "Out of")
    exhibit.rows = [
        [Cell(each.concept), count_cell(each.samples, mark.link), count_cell(each.out_of)] for each, mark in both
    ]
    if ranked:
        exhibit.chart = lying_bars(
            [
                Bar(each.concept, mark._replace(text=f"{each.samples:,} of {each.out_of:,}"), whole=each.out_of)
                for each, mark in both[:CHARTED_CONCEPTS]
            ]
        )
    return exhibit
