"""Reviewing through the services."""

from annotation.graphs.causal.parts import element_of
from annotation.review.cases import load_case
from annotation.review.deciding import decide
from annotation.review.graphs.editing import edit_graph, editor_items, graph_row, stamp_of
from annotation.studies.changes import Save, value_of
from tests.annotation.studies.working import change


def entries_of(sample):
    return load_case(sample.dataset_id, sample.pk).entries


def verdict_on(entry, verdict, triplet=None):
    return change(entry.key, value_of(triplet or entry.triplet, verdict), entry.version)


def send(sample, reviewer, *changes, submit=False):
    return decide(sample=sample, reviewer=reviewer, save=Save(list(changes), submit))[1]


def approve(sample, reviewer):
    waiting = [entry for entry in entries_of(sample) if not entry.settled]
    assert send(sample, reviewer, *(verdict_on(e, "keep" if e.keep else "reject") for e in waiting), submit=True)


def part(sample, words):
    """The editor's item of the causal graph that reads so."""
    items = editor_items(graph_row(sample))
    return next(item for item in items if item["id"] != "rung" and str(element_of(item)) == words)


def rewrite(item, **fields):
    """A change to a part. With no fields, its removal."""
    return change(item["id"], {**item["value"], **fields} if fields else None, item["version"])


def edit(sample, reviewer, *changes, submit=False, seen=None):
    seen = stamp_of(graph_row(sample)) if seen is None else seen
    return edit_graph(sample=sample, reviewer=reviewer, save=Save(list(changes), submit, seen))[1]


def should_knows(sample):
    return {row.triplet for row in sample.should_knows.current()}
