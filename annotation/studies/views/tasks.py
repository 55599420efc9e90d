"""A participant's task: its page, its photo, and the editor's requests."""

from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.core.cache import cache
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_GET, require_POST

from annotation.datasets.images import image_response
from annotation.graphs.causal.parts import graph_of
from annotation.studies.changes import RefusedSave, read_save
from annotation.studies.forms import ReportForm
from annotation.studies.kinds import KINDS
from annotation.studies.models import Assignment, Participant, Task
from annotation.studies.offering import Progress
from annotation.studies.prepared import prepared
from annotation.studies.rating import rating_sheet, statements_about
from annotation.studies.saving import note_shown, report_sample, save_work
from annotation.studies.views import editor
from annotation.studies.visitors import (
    participant_view,
    secret_of,
    turn_away,
    visiting_participant,
    visitors_dataset_id,
)

TASK_SECONDS = 120
_AT_WORK = (Participant.Stage.WORKING, Participant.Stage.FINISHED)


def task_page(request: HttpRequest, assignment: Assignment, progress: Progress) -> HttpResponse:
    participant, task = assignment.participant, assignment.task
    study, sample, address = participant.study, task.sample, [participant.study_id, assignment.pk]
    note_shown(assignment, now=timezone.now())
    settings = editor.editor_settings(
        kind=task.kind,
        photo=editor.photo_of(sample, reverse("studies:photo", args=address)),
        known=KINDS[task.kind].known(task),
        state=_state(assignment),
        storageKey=f"{participant.pseudonym}:{assignment.pk}",
        saveUrl=reverse("studies:save", args=address),
        suggestUrl=reverse("studies:suggest", args=[study.pk]),
        nextUrl=study.home_path,
    )
    context = {
        "participant": participant,
        "study": study,
        "assignment": assignment,
        "kind": task.kind,
        "question": sample.question,
        "choices": sample.choices,
        "answer": sample.reference_answer if study.show_answer or study.is_rating else "",
        "progress": progress,
        "report_form": ReportForm(),
        "settings": settings,
    }
    if study.is_rating:
        graph = graph_of(task.graph or ())
        return render(request, "studies/rating.html", context | rating_sheet(graph, statements_about(graph)))
    return render(request, "studies/task.html", context)


@login_not_required
@require_POST
def save(request: HttpRequest, study_id: int, assignment_id: int) -> HttpResponseBase:
    if not (found := _for_saving(assignment_id, study_id, secret_of(request))):
        return _no_such_task(request, study_id)
    [assignment] = found
    try:
        assignment.task = _recent_task(assignment.task_id)
        work = read_save(request.body, KINDS[assignment.task.kind].values(assignment.task))
        if work.submit:
            if not (participant := visiting_participant(request, study_id)):
                raise Http404
            assignment.participant, assignment.task = participant, Task.objects.get(pk=assignment.task_id)
        if work.changes or work.submit:
            save_work(assignment=assignment, save=work, now=timezone.now())
    except RefusedSave as error:
        return editor.refusal(error)
    except (Assignment.DoesNotExist, Task.DoesNotExist) as error:
        raise Http404 from error
    return JsonResponse(_state(assignment))


@participant_view
@require_GET
def photo(request: HttpRequest, participant: Participant, assignment_id: int) -> HttpResponseBase:
    return image_response(_recent_task(_own_assignment(participant, assignment_id).task_id).sample.image_id)


@participant_view
@require_POST
def report(request: HttpRequest, participant: Participant, assignment_id: int) -> HttpResponse:
    assignment, form = _own_assignment(participant, assignment_id), ReportForm(request.POST)
    if form.is_valid():
        report_sample(assignment=assignment, **form.cleaned_data)
        messages.success(request, "Thank you for telling us. You will not see that photo again.")
    else:
        messages.error(request, "The report was not sent. Choose a reason, and keep the details short.")
    return redirect(participant.study.home_path)


@login_not_required
@require_GET
def suggest(request: HttpRequest, study_id: int) -> HttpResponse:
    dataset_id = visitors_dataset_id(request, study_id)
    return editor.suggestions(request, dataset_id) if dataset_id else turn_away(request, "unknown")


@participant_view
def _no_such_task(request: HttpRequest, participant: Participant) -> HttpResponse:
    raise Http404


@prepared
def _for_saving(assignment_id: int, study_id: int, secret: str) -> QuerySet[Assignment]:
    """A request comes with each action, so one narrow query finds both the participant and their task."""
    theirs = Assignment.objects.filter(
        pk=assignment_id, participant__study=study_id, participant__secret=secret, participant__stage__in=_AT_WORK
    )
    return theirs.select_related("participant__study").only(
        *(field.name for field in Assignment._meta.fields),
        *("participant__standing", "participant__study__dataset", "participant__study__lease_minutes"),
    )


def _recent_task(task_id: int) -> Task:
    """Good enough for a draft, which needs only the task's items and its photo's size."""
    if (task := cache.get(key := f"task:{task_id}")) is None:
        cache.set(key, task := Task.objects.select_related("sample__image").get(pk=task_id), TASK_SECONDS)
    return task


def _own_assignment(participant: Participant, assignment_id: int) -> Assignment:
    if participant.stage not in _AT_WORK:
        raise Http404
    return get_object_or_404(participant.assignments, pk=assignment_id)


def _state(assignment: Assignment) -> dict[str, Any]:
    if assignment.status != Assignment.Status.OPEN:
        return {"done": True, "items": []}
    return {"done": False, "items": KINDS[assignment.task.kind].items(assignment)}
