from typing import Any

from django import template

from annotation.datasets.models import Sample
from annotation.graphs.causal.parts import graph_of
from annotation.graphs.models import SampleGraph
from annotation.studies.disagreement import rating_figures
from annotation.studies.models import Task

STEPS_SHOWN = 10
RATED_GRAPHS_SHOWN = 5

register = template.Library()


@register.filter
def share(value: float | None) -> str:
    return "–" if value is None else f"{value:.0%}"


@register.inclusion_tag("review/_graph_history.html")
def graph_history(sample: Sample) -> dict[str, Any]:
    return {"steps": sample.graph_steps.select_related("reviewer").reverse()[:STEPS_SHOWN]}


@register.inclusion_tag("review/_graph_ratings.html")
def graph_ratings(sample: Sample, row: SampleGraph | None, *, brief: bool = False) -> dict[str, Any]:
    """The ratings of each form that the sample's graph had when it was rated, the latest first."""
    tasks = sample.tasks.filter(kind=Task.Kind.RATE)
    shown = {
        task.graph_digest: task for task in tasks.filter(assignments__ratings__isnull=False).distinct().order_by("pk")
    }
    rated = [
        {
            "graph": graph_of(task.graph or ()),
            "purged": task.purged,
            "current": row is not None and row.graph.digest == digest,
            "figures": figures,
        }
        for digest, task in list(reversed(shown.items()))[:RATED_GRAPHS_SHOWN]
        if (figures := rating_figures(tasks.filter(graph_digest=digest)))
    ]
    return {"sample": sample, "rated": rated[:1] if brief else rated, "brief": brief}
