"""A causal graph in the editor, and what else reviewers do with graphs."""

from collections import Counter
from typing import Any

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from annotation.accounts.access import signed_in_user
from annotation.datasets.models import Dataset, Sample
from annotation.graphs.causal.drawing import draw_graph
from annotation.graphs.causal.values import MAX_ASSUMPTION_LENGTH, RUNGS
from annotation.graphs.models import SampleGraph, ShouldKnow
from annotation.review.deciding import claim
from annotation.review.forms import QueueForm
from annotation.review.graphs import editing, seeding, serving
from annotation.review.views.samples import sample_or_404
from annotation.studies.changes import RefusedSave, read_save
from annotation.studies.views import editor


@never_cache
def graph_page(request: HttpRequest, sample_id: int) -> HttpResponse:
    sample, reviewer = sample_or_404(sample_id), signed_in_user(request)
    row, next_url = editing.graph_row(sample), reverse("review:next_graph", args=[sample.dataset_id])
    settings = editor.editor_settings(
        photo=editor.photo_of(sample, sample.image.get_absolute_url()),
        state=_state(row, done=False),
        storageKey=f"graph:{reviewer.pk}:{sample.pk}:{sample.image_id[:8]}",
        saveUrl=reverse("review:save_graph", args=[sample.pk]),
        suggestUrl=reverse("review:suggest", args=[sample.dataset_id]),
        nextUrl=f"{next_url}?after={sample.pk}",
        longestAssumption=MAX_ASSUMPTION_LENGTH,
    )
    context = {
        "sample": sample,
        "row": row,
        "rival": None if claim(SampleGraph.objects.filter(sample=sample), reviewer=reviewer) else row.claimed_by,
        "left": editing.unapproved(sample.dataset).count(),
        "kind": "graph",
        "question": sample.question,
        "choices": sample.choices,
        "answer": sample.reference_answer,
        "rungs": RUNGS,
        "settings": settings,
    }
    return render(request, "review/graph.html", context)


@require_POST
def save(request: HttpRequest, sample_id: int) -> HttpResponse:
    sample, reviewer = sample_or_404(sample_id), signed_in_user(request)
    try:
        work = read_save(request.body, editing.PartValue(context={"image": sample.image}))
        if not work.changes and not work.submit:
            return JsonResponse(_state(editing.graph_row(sample), done=False))
        row, approved = editing.edit_graph(sample=sample, reviewer=reviewer, save=work)
    except RefusedSave as error:
        return editor.refusal(error)
    claim(SampleGraph.objects.filter(sample=sample), reviewer=reviewer)
    return JsonResponse(_state(row, done=approved))


@never_cache
def next_graph(request: HttpRequest, dataset_id: int) -> HttpResponse:
    dataset, after = get_object_or_404(Dataset, pk=dataset_id), QueueForm(request.GET).value("after")
    if sample_id := editing.next_graph(dataset=dataset, reviewer=signed_in_user(request), after=after):
        return redirect("review:graph", sample_id)
    if editing.unapproved(dataset).exists():
        messages.info(request, "The graphs that are left come earlier in the list, or others are reviewing them.")
    else:
        messages.success(request, "No graph is left to approve.")
    return redirect("causal:list", dataset.pk)


@require_POST
def change_graph(request: HttpRequest, sample_id: int) -> HttpResponse:
    sample, user, action = sample_or_404(sample_id), signed_in_user(request), request.POST.get("action")
    if action == "unapprove":
        editing.take_back_approval(sample=sample, reviewer=user)
    elif action == "delete" and "sure" in request.POST:
        if not user.is_admin:
            raise PermissionDenied("Only an admin can do this.")
        editing.delete_graph(sample=sample, reviewer=user)
        messages.success(request, "The graph is deleted.")
    else:
        _act(request, sample.dataset, Sample.objects.filter(pk=sample.pk))
    return redirect("causal:graph", sample.pk)


@require_POST
def change_graphs(request: HttpRequest, dataset_id: int) -> HttpResponse:
    dataset = get_object_or_404(Dataset, pk=dataset_id)
    _act(request, dataset, dataset.samples.all())
    return redirect("causal:list", dataset.pk)


def _act(request: HttpRequest, dataset: Dataset, samples: QuerySet[Sample]) -> None:
    """Each action takes turns only for the samples that it may change."""
    action, author, ids = request.POST.get("action"), signed_in_user(request), samples.values_list("pk", flat=True)
    if action == "seed":
        counts = seeding.seed_graphs(dataset=dataset, sample_ids=ids.filter(causal_graph=None))
        messages.success(request, _seeded(counts))
    elif action == "serve":
        approved = ids.filter(causal_graph__approved_at__isnull=False)
        messages.success(request, _served(serving.serve_relations(dataset=dataset, sample_ids=approved, author=author)))
    elif action == "stop":
        served = ids.filter(should_knows__origin=ShouldKnow.Origin.GRAPH, should_knows__removed_in=None)
        serving.stop_serving(dataset=dataset, sample_ids=set(served), author=author)
        messages.success(request, "The relations are no longer SHOULD-KNOWs.")


def _seeded(counts: Counter[str]) -> str:
    seeded, large = counts[seeding.SEEDED], counts[seeding.TOO_LARGE]
    left_out = f" Left out for having more triplets than a graph may hold: {large:,}." if large else ""
    return f"Seeded {seeded:,} graph{pluralize(seeded)}. Assumptions are yours to write.{left_out}"


def _served(counts: Counter[str]) -> str:
    served = counts[serving.SERVED]
    notes = {"Left out for lack of a box": counts[serving.UNBOXED], "SHOULD-KNOWs already": counts[serving.KNOWN]}
    first = f"{served:,} {pluralize(served, 'relation serves as a SHOULD-KNOW,relations serve as SHOULD-KNOWs')}."
    return " ".join([first, *(f"{title}: {count:,}." for title, count in notes.items() if count)])


def _state(row: SampleGraph, *, done: bool) -> dict[str, Any]:
    return {
        "done": done,
        "items": editing.editor_items(row),
        "revision": editing.stamp_of(row),
        "standing": row.standing.label,
        "drawing": draw_graph(row.graph.without(*row.graph.assumptions)),
    }
