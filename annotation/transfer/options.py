"""What a user asks of an import, whether by command, page or API."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from annotation.datasets.models import Dataset
from annotation.formats.faults import BadValue
from annotation.formats.scene_graphs import LONG_SIDE, SHORT_SIDE
from annotation.formats.selection import Selection
from annotation.formats.values import as_text

HELP = {
    "categories": "Keep only these categories.",
    "prefixes": "Keep only questions that start with these words.",
    "per_category": "Draw this many questions from each category, or for each prefix.",
    "pick": "Draw this many questions in all.",
    "seed": "The same seed draws the same questions.",
    "make_open": "Drop the options of choice questions; the right one becomes the reference answer.",
    "question": "Ask this in place of each question that is made open.",
    "default_kind": "The kind of questions that state none and have no options. By default their answers decide.",
    "curated": "Store the triplets as approved SHOULD-KNOWs, not as candidates.",
    "top": "Keep this many triplets for a sample. By default, 15 of a model's scored pairs and all of other graphs.",
    "short_side": "The short side to which the scene-graph model resized photos.",
    "long_side": "The most that it allowed the long side.",
    "replace": "Let the files win over reviewed SHOULD-KNOWs and causal graphs, and over samples that are not in use.",
    "skip_bad": "Store the good rows even if others have faults.",
}


@dataclass
class Options(Selection):
    make_open: bool = False
    question: str = ""
    default_kind: str = ""
    curated: bool = False
    top: int | None = None
    short_side: int = SHORT_SIDE
    long_side: int = LONG_SIDE
    replace: bool = False
    skip_bad: bool = False

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> "Options":
        """Take the options that are set among a command's, a form's or a request's values."""
        return cls(**{each.name: given[each.name] for each in fields(cls) if given.get(each.name)})

    def __post_init__(self) -> None:
        if self.question and not self.make_open:
            raise BadValue("A new question is only for choice questions that are made open (--open).")
        try:
            self.question = as_text(self.question)
        except BadValue as error:
            raise BadValue(f"The new question {error}.") from None


@dataclass
class Sources:
    files: list[Path]
    images: list[Path] = field(default_factory=list)
    """Folders or zip archives."""
    uploaded: bool = False
    """If so, no path in the files may lead anywhere else."""


def clean_dataset_name(name: str) -> str:
    limit = Dataset._meta.get_field("name").max_length or 0
    if not name.strip() or len(name.strip()) > limit or not name.isprintable():
        raise BadValue(f"A dataset's name has 1 to {limit} printable characters.")
    return name.strip()
