"""A study's dashboard, and what becomes of each participant's work."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, Exists, OuterRef
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from annotation.accounts.access import admin_required
from annotation.review import quality
from annotation.review.withdrawal import withdraw
from annotation.studies import visitors
from annotation.studies.designing import people_needed
from annotation.studies.disagreement import most_doubted, rating_figures
from annotation.studies.enrolling import set_standing
from annotation.studies.models import Assignment, Participant, Report, Study
from annotation.studies.pay import pay_summary
from annotation.studies.progress import progress_by_kind
from annotation.studies.views.participants import page as participant_page

PEOPLE_PER_PAGE = 40
TASKS_PER_PAGE = 20
REPORTS_SHOWN = 20
DOUBTED_SHOWN = 5


def dashboard(request: HttpRequest, study_id: int) -> HttpResponse:
    study = get_object_or_404(Study.objects.select_related("dataset"), pk=study_id)
    people = study.participants.real()
    stages = dict(people.order_by().values_list("stage").annotate(Count("pk")))
    submitted = Assignment.objects.filter(participant=OuterRef("pk"), status=Assignment.Status.SUBMITTED)
    held = people.filter(Exists(submitted), standing=Participant.Standing.HELD)
    listed = held if "held" in request.GET else people.exclude(consented_at=None)
    page = Paginator(listed.defer("consented_to").reverse(), PEOPLE_PER_PAGE).get_page(request.GET.get("page"))
    reports = Report.objects.filter(is_open=True, assignment__task__study=study)[:REPORTS_SHOWN]
    context = {
        "study": study,
        "progress": progress_by_kind(study),
        "people_needed": people_needed(study),
        "stages": [(title, stages[stage]) for stage, title in Participant.Stage.choices if stage in stages],
        "held": held.count(),
        "pay": pay_summary(study),
        **(_rating_results(study) if study.is_rating else _curation_results(study)),
        "page": page,
        "records": quality.records_of(list(page)),
        "reports": reports.select_related("assignment__task__sample__image", "assignment__participant"),
    }
    return render(request, "review/dashboard.html", context)


def _curation_results(study: Study) -> dict[str, Any]:
    return {"counts": quality.curation_counts(study), "agreement": quality.agreement(study)}


def _rating_results(study: Study) -> dict[str, Any]:
    return {"figures": rating_figures(study.tasks.all()), "doubted": most_doubted(study, DOUBTED_SHOWN)}


def participant(request: HttpRequest, participant_id: int) -> HttpResponse:
    person = _participant(participant_id)
    work = person.assignments.select_related("task__sample").prefetch_related("judgements__candidate", "ratings")
    context = {
        "person": person,
        "study": person.study,
        "records": quality.records_of([person]),
        "page": Paginator(work, TASKS_PER_PAGE).get_page(request.GET.get("page")),
    }
    return render(request, "review/participant.html", context)


@require_POST
@admin_required
def decide_standing(request: HttpRequest, participant_id: int) -> HttpResponse:
    person, action = _participant(participant_id), request.POST.get("action")
    if action == "withdraw" and "sure" in request.POST:
        withdraw(person)
        messages.success(request, "The participant and their work are deleted.")
        return redirect(person.study)
    if action in (Participant.Standing.KEPT, Participant.Standing.EXCLUDED):
        set_standing(participant=person, standing=action)
        recomputed = "ratings" if person.study.is_rating else "SHOULD-KNOWs"
        messages.success(request, f"{person} is {person.get_standing_display()}. The {recomputed} are recomputed.")
    return redirect("review:participant", person.pk)


@visitors.participant_view
def withdrawal(request: HttpRequest, participant: Participant) -> HttpResponse:
    if request.method != "POST":
        return participant_page(request, participant, "withdraw")
    withdraw(participant)
    context = {
        "study": participant.study,
        "from_prolific": participant.from_prolific,
        "finished": participant.stage == Participant.Stage.FINISHED,
        "pseudonym": participant.pseudonym,
    }
    response = render(request, "studies/withdrawn.html", context)
    response.delete_cookie(visitors.COOKIE, path=participant.study.home_path)
    return response


def _participant(participant_id: int) -> Participant:
    return get_object_or_404(Participant.objects.real().select_related("study__dataset"), pk=participant_id)
