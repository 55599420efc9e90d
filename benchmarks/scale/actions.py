"""What to send to the URLs that change something."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from annotation.review.cases import load_case
from annotation.studies.changes import value_of
from annotation.studies.kinds import KINDS
from benchmarks.scale.addresses import Site


class Action(NamedTuple):
    title: str
    data: dict[str, Any]
    method: str = "post"
    as_json: bool = False


def actions(site: Site, name: str) -> Iterator[Action]:
    """A URL that is not named here, and that refuses GET, gets an empty POST."""
    launch = {"dataset": site.dataset.pk, "model": "synthetic"}
    match name:
        case "studies:save":
            items = KINDS[site.assignment.task.kind].items(site.assignment)
            changes = [_change(item["id"], item["version"], {**item["value"], "verdict": "keep"}) for item in items]
            yield Action("one verdict", {"changes": changes[:1]}, as_json=True)
            yield Action("hand in", {"changes": changes, "submit": True}, as_json=True)
        case "review:save":
            entries = load_case(site.dataset.pk, site.result.sample_id).entries
            changes = [_change(each.key, each.version, value_of(each.triplet, "keep")) for each in entries]
            yield Action("approve", {"changes": changes, "submit": True}, as_json=True)
        case "review:standing":
            yield Action("exclude", {"action": "excluded"})
            yield Action("withdraw", {"action": "withdraw", "sure": "on"})
        case "review:mendings":
            yield Action("a rare label", {"old": "giraffe", "new": "okapi"})
        case "studies:open_or_close":
            yield Action("close", {})
        case "api:studies":
            yield Action("create", {"dataset": site.dataset.pk}, as_json=True)
        case "api:study":
            yield Action("rename", {"name": "Renamed"}, "patch", as_json=True)
        case "api:dataset-detail":
            yield Action("describe", {"description": "Described"}, "patch", as_json=True)
        case "api:run-list" | "api:run-calls" | "api:build-list" | "api:evaluation-list":
            yield Action("all samples", launch, as_json=True)
        case "api:propose" | "proposing:propose":
            yield Action("all samples", {"replace": True, "profile": "compact"}, as_json=name.startswith("api"))
        case "review:change_graphs":
            yield Action("seed all", {"action": "seed"})
        case "reports:sample":
            yield Action("a note", {"note": "Odd"})
        case "reports:relabel_alike":
            yield Action("alike", {"like": site.runs[0].pk})


def _change(item: str, version: str, value: dict[str, Any]) -> dict[str, Any]:
    return {"item": item, "version": "new", "replaces": [version], "value": value}
