"""A run in a few sentences."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from diagnosis.method.behaviour import BEHAVIOURS, DIVERGENT
from diagnosis.reports import intervals
from diagnosis.reports.facts import Kind
from diagnosis.reports.findings.behaviour import why_no_labels
from diagnosis.reports.findings.concepts import Ranked, most_missed, most_often
from diagnosis.reports.frames import Frame, Link
from diagnosis.reports.wording import counted, decimal, listed, p_value, percent
from diagnosis.runs.summary import chance_shares_of

SIGNIFICANT = 0.05
FEW_SAMPLES = 30


class Headline(NamedTuple):
    lead: str
    detail: str = ""
    link: str = ""


class Figure(NamedTuple):
    name: str
    value: str
    note: str
    link: str


def figures(frame: Frame, link: Link) -> Iterator[Figure]:
    done = int(frame.finished.sum())
    yield Figure("Samples", f"{frame.size:,}", "all done" if done == frame.size else f"{done:,} done", link())
    for measure, scored in frame.measures.items():
        mean = frame.score[scored].mean()
        value = percent(mean) if measure == "Accuracy" else decimal(mean)
        yield Figure(measure, value, f"over {counted(int(scored.sum()), 'answer')}", link(measure=measure))
    if total := sum(counts := frame.label_counts()):
        for label, count in zip(BEHAVIOURS, counts, strict=True):
            yield Figure(label.capitalize(), percent(count / total), f"{count:,} of {total:,}", link(behaviour=label))


def headlines(frame: Frame, link: Link) -> list[Headline]:
    return [each for find in (_behaviour, _reasons, _dependence, _concepts, _cautions) for each in find(frame, link)]


def _behaviour(frame: Frame, link: Link) -> Iterator[Headline]:
    if not (total := sum(counts := frame.label_counts())):
        yield Headline("There are no behaviour labels.", why_no_labels(frame))
        return
    most = max(counts)
    labels = [label for label, count in zip(BEHAVIOURS, counts, strict=True) if count == most]
    if len(labels) > 1:
        yield Headline(
            f"The model is as often {' as '.join(labels)}:", f"{most:,} of {counted(total, 'labelled sample')} each."
        )
        return
    found, chance = intervals.share(most, total), chance_shares_of(frame.run)
    detail = f"{most:,} of {counted(total, 'labelled sample')}, or {percent(found.value)} "
    detail += f"(95% interval {percent(found.low)} to {percent(found.high)})."
    if chance:
        detail += f" Chance would give {percent(chance[labels[0]])}."
    lead = {
        "aligned": "its reasons are the expected ones",
        "expanded": "its reasons are near the expected ones, or go beyond them",
        "divergent": "its reasons are not the expected ones",
    }
    yield Headline(f"The model is most often {labels[0]}: {lead[labels[0]]}.", detail, link(behaviour=labels[0]))


def _reasons(frame: Frame, link: Link) -> Iterator[Headline]:
    right, suspect = frame.right, frame.right_for_wrong_reasons
    if count := int(suspect.sum()):
        faults = {"divergent": frame.label(DIVERGENT), "blind": frame.blind == 1, "on a shortcut": frame.shortcut}
        parts = [f"{number:,} {name}" for name, mask in faults.items() if (number := (right & mask).sum())]
        lead = f"{_some(count, right.sum(), 'right answer')} right for the wrong reasons:"
        yield Headline(lead, f"{listed(parts)}.", link(finding="wrong-reasons"))
    if count := int(frame.wrong_for_right_reasons.sum()):
        lead = f"{_some(count, frame.wrong.sum(), 'wrong answer')} wrong for the right reasons:"
        yield Headline(lead, "it names what matters, and still errs.", link(finding="right-reasons"))
    if count := int((frame.blind == 1).sum()):
        lead = f"{_some(count, (frame.blind >= 0).sum(), 'checked answer')} the same with the whole image hidden."
        yield Headline(lead, "There it may not need the image at all.", link(finding="blind"))


def _dependence(frame: Frame, link: Link) -> Iterator[Headline]:
    found = frame.run.statistics.get("spearman", {})
    if found.get("value") is None:
        return
    detail = f"Spearman's correlation is {decimal(found['value'])} (p = {p_value(found['p_value'])})."
    if found["p_value"] >= SIGNIFICANT:
        yield Headline("Better reasons do not clearly go with better scores.", detail)
    else:
        yield Headline(f"Better reasons go with {'better' if found['value'] > 0 else 'worse'} scores.", detail)


def _concepts(frame: Frame, link: Link) -> Iterator[Headline]:
    faithful, idle, stated = (int(frame.uses[use].sum()) for use in ("faithful", "idle", "stated"))
    if stated:
        lead = f"It uses {percent(faithful / stated)} of the concepts that it gives as reasons."
        detail = f"Hiding made too little difference for {idle:,} of the {stated:,} that could be tested."
        yield Headline(lead, detail, link(use="idle") if idle else "")
    if ranked := most_often(frame, "used"):
        unexpected = most_often(frame, "unexpected")
        detail = f"Outside the SHOULD-KNOWs, it uses {_names(unexpected)}." if unexpected else ""
        if unexpected == ranked:
            detail = "The samples' SHOULD-KNOWs name none of these."
        yield Headline(f"It leans on {_names(ranked)}.", detail, link(use="used"))
    if ranked := most_missed(frame):
        missed, wanted = (sum(times for _, times in frame.tally(kind).values()) for kind in (Kind.MISSED, Kind.WANTED))
        lead = f"Its reasons leave out {percent(missed / wanted)} of the SHOULD-KNOW concepts:"
        yield Headline(lead, f"{_names(ranked)}.", link(finding="missing"))


def _cautions(frame: Frame, link: Link) -> Iterator[Headline]:
    if count := int((frame.fragile == 1).sum()):
        checked = counted(int((frame.fragile >= 0).sum()), "answer")
        lead = f"{count:,} of {checked} changed when an area with no concept was hidden."
        yield Headline(lead, "Read their effects with care.", link(finding="fragile"))
    if count := int(frame.failed.sum()):
        yield Headline(f"{counted(count, 'sample')} failed.", "", link(finding="failed"))
    if 0 < (total := sum(frame.label_counts())) < FEW_SAMPLES:
        yield Headline("", f"With only {counted(total, 'labelled sample')}, take all this as a first impression.")


def _names(ranked: Sequence[Ranked]) -> str:
    """The first few, with the number of samples where that sets them apart."""
    if ranked[0].samples == 1:
        return listed([f"“{each.concept}”" for each in ranked[:3]] + ["others"] * (len(ranked) > 3))
    first, *rest = [each for each in ranked[:3] if each.samples > 1]
    others = [f"“{each.concept}” ({each.samples:,})" for each in rest]
    more = ["others"] * (len(ranked) > 1 + len(rest))
    return listed([f"“{first.concept}” ({counted(first.samples, 'sample')})", *others, *more])


def _some(count: int, total: int, noun: str) -> str:
    if count == total:
        return f"Its only {noun} is" if count == 1 else f"All its {count:,} {noun}s are"
    return f"{count:,} of its {total:,} {noun}s {'is' if count == 1 else 'are'}"
