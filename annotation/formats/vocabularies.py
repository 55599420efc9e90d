"""Lists of labels: IETrans's dictionary files, and plain ones."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from annotation.formats.documents import read_json
from annotation.formats.faults import BadFile, BadInput, BadValue, Fault, Place
from annotation.formats.records import text_lines, unreadable
from annotation.formats.values import as_index, as_text
from annotation.graphs.triplets import MAX_LABEL_LENGTH, clean_label

MAX_COUNT = 2**31 - 1
_FIELDS = {
    "concept": ("object_count", "label_to_idx", "idx_to_label", "ind_to_classes"),
    "relation": ("predicate_count", "predicate_to_idx", "idx_to_predicate", "ind_to_predicates"),
}


def read_dictionary(path: Path) -> dict[str, Counter[str]]:
    """Return the counts of concepts and of relations."""
    try:
        fields = next((record.fields for record in read_json(path, [])), {})
    except OSError as error:
        raise unreadable(path, error) from None
    try:
        vocabulary = {kind: _tally(_dictionary_labels(fields, *names)) for kind, names in _FIELDS.items()}
    except (BadValue, TypeError, AttributeError, ValueError) as error:
        raise BadFile(
            Place(path.name), f"The dictionary holds something other than labels and counts: {error}."
        ) from error
    if not any(vocabulary.values()):
        raise BadFile(
            Place(path.name), "This is not an IETrans dictionary: it has no `label_to_idx` or `predicate_to_idx`."
        )
    return vocabulary


def read_label_list(path: Path) -> Counter[str]:
    """Read one label a line, with its count after a tab if it has one."""
    labels, faults = [], []
    for number, line in enumerate(text_lines(path), 1):
        label, _, count = line.rstrip().partition("\t")
        try:
            labels.append((as_text(label, MAX_LABEL_LENGTH), as_index(count or 1)))
        except BadValue as error:
            faults.append(Fault(Place(path.name, number), f"The line has a value that {error}."))
    if faults:
        raise BadInput(faults)
    return _tally(labels)


def _dictionary_labels(
    fields: dict[str, Any], counts: str, to_index: str, from_index: str, listed: str
) -> Iterator[tuple[str, int]]:
    counted = fields.get(counts, {})
    labels = {*counted, *fields.get(to_index, ()), *fields.get(from_index, {}).values(), *fields.get(listed, ())}
    for label in sorted(labels - {"__background__"}):
        yield as_text(label), as_index(counted.get(label, 1))


def _tally(labels: Iterable[tuple[str, int]]) -> Counter[str]:
    """Spellings that differ only in case or spaces are one label."""
    counts: Counter[str] = Counter()
    for text, count in labels:
        if 0 < len(label := clean_label(text)) <= MAX_LABEL_LENGTH:
            counts[label] = min(counts[label] + count, MAX_COUNT)
    return counts
