"""What an import found and did, for the terminal, the page and the API alike."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from django.template.defaultfilters import pluralize

from annotation.formats.faults import MAX_FAULTS_SHOWN, Fault
from annotation.transfer.plans import Plan
from annotation.transfer.reading import Reading

EXAMPLES = 8


@dataclass
class Report:
    files: list[dict[str, str]] = field(default_factory=list)
    new: int = 0
    replaced: int = 0
    updated: int = 0
    unchanged: int = 0
    photos: int = 0
    without_answers: int = 0
    kinds: dict[str, int] = field(default_factory=dict)
    categories: dict[str, int] = field(default_factory=dict)
    candidates: int = 0
    should_knows: int = 0
    should_knows_removed: int = 0
    causal_graphs: int = 0
    causal_graphs_approved: int = 0
    graphs_kept: int = 0
    skipped: dict[str, int] = field(default_factory=dict)
    fault_count: int = 0
    faults: list[dict[str, str]] = field(default_factory=list)
    examples: list[dict[str, Any]] = field(default_factory=list)

    @property
    def changes(self) -> int:
        return self.new + self.replaced + self.updated

    @property
    def category_counts(self) -> list[tuple[str, int]]:
        return Counter(self.categories).most_common()

    @property
    def facts(self) -> dict[str, str]:
        """The counts in words, true both before and after storing."""
        samples = {name: getattr(self, name) for name in ("new", "replaced", "updated", "unchanged")}
        triplets = {
            f"new candidate{pluralize(self.candidates)}": self.candidates,
            f"new SHOULD-KNOW{pluralize(self.should_knows)}": self.should_knows,
            f"SHOULD-KNOW{pluralize(self.should_knows_removed)} removed": self.should_knows_removed,
        }
        approved = self.causal_graphs_approved
        causal = {"approved": approved, "not approved": self.causal_graphs - approved}
        notes = {
            "Samples": _listed(samples) or "none",
            "Kinds": _listed(self.kinds),
            "Photos": f"{self.photos:,}" if self.photos else "",
            "Triplets": _listed(triplets),
            "Causal graphs": _listed(causal),
            "Without an answer, so never scored": f"{self.without_answers:,}" if self.without_answers else "",
            "Graphs changed since this file was imported, and left so": f"{self.graphs_kept or ''}",
            "Records skipped": _listed(self.skipped),
        }
        return {title: text for title, text in notes.items() if text}


def report_on(plan: Plan, reading: Reading) -> Report:
    curated = [change for change in plan.graphs if change.curated]
    return Report(
        files=[{"name": name, "layout": layout} for name, layout in reading.layouts],
        new=len(plan.new) - len(plan.replaced_ids),
        replaced=len(plan.replaced_ids),
        photos=len(plan.images),
        without_answers=sum(not sample.answers for sample in plan.new),
        kinds=dict(Counter(sample.kind for sample in plan.new).most_common()),
        categories=dict(Counter(sample.category for sample in plan.new if sample.category).most_common(100)),
        candidates=sum(len(change.added) for change in plan.graphs if not change.curated),
        should_knows=sum(len(change.added) for change in curated),
        should_knows_removed=sum(len(change.removed_ids) for change in curated),
        causal_graphs=len(plan.causal),
        causal_graphs_approved=sum(bool(change.row.approved_at) for change in plan.causal),
        skipped=dict(reading.skipped),
        examples=_examples(plan),
        updated=plan.counts["updated"],
        unchanged=plan.counts["unchanged"],
        graphs_kept=plan.counts["graphs_kept"],
        **fault_fields(reading.faults + plan.faults),
    )


def fault_fields(faults: list[Fault]) -> dict[str, Any]:
    first = sorted(faults, key=lambda fault: fault.place)[:MAX_FAULTS_SHOWN]
    return {
        "fault_count": len(faults),
        "faults": [{"place": str(each.place), "message": each.message} for each in first],
    }


def _examples(plan: Plan) -> list[dict[str, Any]]:
    triplets = {change.sample.key: change.added for change in plan.graphs}
    examples = []
    for sample in (plan.new or [each.sample for each in plan.graphs] or [each.sample for each in plan.causal])[
        :EXAMPLES
    ]:
        image = plan.images.get(sample.image_id) or sample.image
        examples.append(
            {
                "id": sample.key,
                "question": sample.question,
                "choices": sample.choices,
                "answers": list(dict.fromkeys(sample.answers)),
                "image": {"digest": image.digest, "width": image.width, "height": image.height},
                "triplets": [entry.triplet._asdict() for entry in triplets.get(sample.key, [])[:3]],
            }
        )
    return examples


def _listed(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)
