"""What curated graphs teach the proposer: which relations people choose, and which things they name."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from annotation.graphs.triplets import Triplet, box_area
from annotation.proposing.geometry import layout
from annotation.proposing.kinds import UNKNOWN, kind_of
from annotation.proposing.phrases import label_key, names_a_thing
from annotation.proposing.things import Thing

KIND_DOUBT, LABEL_DOUBT = 8, 3
"""How many examples, of the two kinds or of the very two labels, count as much as what was believed before."""
TAUGHT_STRENGTH = 0.5
"""The least that a pair is worth once examples have outweighed the rules."""
MAX_NEW_LABELS = 20
MIN_MENTIONS = 3


class Experience:
    def __init__(self, triplets: Iterable[Triplet] = ()) -> None:
        self._by_kind: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
        self._by_label: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
        mentions: Counter[str] = Counter()
        for each in triplets:
            if each.subject_box == each.object_box or not box_area(each.subject_box) * box_area(each.object_box):
                continue
            arranged = layout(each.subject_box, each.object_box)
            self._by_kind[kind_of(each.subject), kind_of(each.object), arranged][each.relation] += 1
            self._by_label[label_key(each.subject), label_key(each.object), arranged][each.relation] += 1
            mentions.update([each.subject, each.object])
        self.labels = [
            label
            for label, count in mentions.most_common()
            if count >= MIN_MENTIONS and kind_of(label) == UNKNOWN and names_a_thing(label)
        ][:MAX_NEW_LABELS]

    def revised(self, strengths: Mapping[str, float], subject: Thing, other: Thing) -> dict[str, float]:
        """Move the rules' strengths towards the relations that people gave to such pairs, arranged like this."""
        arranged, revised = layout(subject.box, other.box), dict(strengths)
        # Unknown things have nothing in common.
        kinds = (
            None if UNKNOWN in (subject.kind, other.kind) else self._by_kind.get((subject.kind, other.kind, arranged))
        )
        labels = self._by_label.get((label_key(subject.label), label_key(other.label), arranged))
        believed = max(strengths.values(), default=0)
        for counts, doubt, worth in (
            (kinds, KIND_DOUBT, believed),
            (labels, LABEL_DOUBT, max(believed, TAUGHT_STRENGTH * (arranged != "apart"))),
        ):
            if counts:
                trust, most = counts.total() / (counts.total() + doubt), max(counts.values())
                revised = {
                    relation: (1 - trust) * revised.get(relation, 0) + trust * worth * counts[relation] / most
                    for relation in (*revised, *counts)
                }
        return {relation: strength for relation, strength in revised.items() if strength}
