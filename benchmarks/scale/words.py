"""Random labels, boxes and triplets."""

import random
import string
from collections.abc import Sequence
from itertools import accumulate

from annotation.datasets.models import Label
from annotation.datasets.vocabulary import shipped_labels
from annotation.graphs.triplets import Box, Triplet

RELATIONS = ("on", "beside", "wearing", "holding", "behind", "under", "has", "is")
SIZE = (640, 480)


class Dice(random.Random):
    """Labels follow Zipf's law. All text begins with `mark`, by which a test can follow it."""

    def __init__(self, mark: str = "") -> None:
        super().__init__(0)
        self.mark = mark
        self.labels = [label for label in shipped_labels(Label.Kind.CONCEPT) if set(label) <= {*string.ascii_lowercase}]
        self._weights = list(accumulate(1 / rank for rank in range(1, len(self.labels) + 1)))

    def text(self, text: str) -> str:
        return f"{self.mark}{text}"

    def words(self, count: int) -> list[str]:
        drawn = dict.fromkeys(self.choices(self.labels, cum_weights=self._weights, k=5 * count))
        return list(map(self.text, drawn))[:count]

    def box(self) -> Box:
        x, y = self.randrange(400), self.randrange(300)
        return (x, y, x + self.randint(20, 240), y + self.randint(20, 180))

    def statement(self, words: Sequence[str]) -> dict[str, str]:
        subject, object = self.sample(words, 2)
        return {"subject": subject, "relation": self.text(self.choice(RELATIONS)), "object": object}

    def triplets(self, count: int) -> list[Triplet]:
        """Among eight things."""
        boxes = {word: self.box() for word in self.words(8)}
        said = (self.statement(list(boxes)) for _ in range(count))
        return [Triplet(**each, subject_box=boxes[each["subject"]], object_box=boxes[each["object"]]) for each in said]
