"""A participant's pages, from the link to the completion code."""

from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.templatetags.static import static
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from annotation.studies import checks, enrolling, leasing, offering, visitors
from annotation.studies.forms import FeedbackForm, QuestionsForm
from annotation.studies.models import Participant
from annotation.studies.rating import practice_sheet
from annotation.studies.views.editor import editor_settings
from annotation.studies.views.tasks import task_page
from annotation.studies.visitors import participant_view

Stage = Participant.Stage
PROLIFIC_PARAMETERS = {"PROLIFIC_PID", "SESSION_ID", "prolific_token"}
_CODE_FIELDS = {
    Stage.FINISHED.value: "completed_code",
    Stage.DECLINED.value: "declined_code",
    Stage.FAILED_CHECK.value: "failed_check_code",
    Stage.FULL.value: "full_code",
}


@login_not_required
@never_cache
@require_safe
def participate(request: HttpRequest, study_id: int) -> HttpResponseBase:
    """With the study's key, the link; without it, wherever the participant has got to."""
    if "key" not in request.GET:
        return _current_page(request, study_id)
    study = visitors.study_with_key(request, study_id)
    if PROLIFIC_PARAMETERS & request.GET.keys():
        return redirect(f"{reverse('prolific:arrive', args=[study.pk])}?{request.GET.urlencode()}")
    known = visitors.visiting_participant(request, study_id)
    if known and not known.is_preview and known.stage not in (Stage.DECLINED, Stage.FULL):
        return redirect(study.home_path)
    if study.prolific_only:
        return visitors.turn_away(request, "prolific_only", study=study)
    return visitors.throttled(request, study) or visitors.welcome(enrolling.admit(study=study))


@participant_view
def _current_page(request: HttpRequest, participant: Participant) -> HttpResponse:
    if participant.stage == Stage.CONSENT:
        return page(request, participant, "consent", photos=offering.samples_asked_of(participant))
    if participant.stage in (Stage.TUTORIAL, Stage.WORKING):
        # The first task is leased before the tutorial, so that nobody learns the job and then finds none.
        if assignment := leasing.lease_task(participant=participant, now=timezone.now()):
            if participant.stage == Stage.TUTORIAL:
                return _tutorial_page(request, participant)
            progress = offering.progress_of(assignment)
            due = checks.attention_due(participant, samples_done=progress.done, halfway=progress.half)
            if due and not assignment.active_at:
                return _attention_page(request, participant, progress=progress)
            return task_page(request, assignment, progress)
        if participant.is_counted and not enrolling.has_worked(participant) and offering.has_work_left(participant):
            return page(request, participant, "waiting")
        if checks.attention_owed(participant) and enrolling.has_worked(participant):
            return _attention_page(request, participant)
        enrolling.stop_working(participant)
    return page(
        request,
        participant,
        "ending",
        code=completion_code(request, participant),
        form=FeedbackForm(initial={"feedback": participant.feedback}),
        may_take_more=enrolling.may_take_more(participant),
    )


def _attention_page(request: HttpRequest, participant: Participant, **context: Any) -> HttpResponse:
    form = QuestionsForm([checks.attention_question(participant)])
    return page(request, participant, "attention", form=form, **context)


def _tutorial_page(request: HttpRequest, participant: Participant) -> HttpResponse:
    study = participant.study
    steps = [*study.kinds, "check"]
    step = request.GET.get("step", "check" if participant.failed_tries else steps[0])
    if step not in study.kinds:
        return page(request, participant, "check", form=QuestionsForm(checks.comprehension_questions(study)))
    settings = editor_settings(
        kind=step,
        photo={"url": static("img/tutorial.svg"), "width": 800, "height": 600},
        suggestUrl=reverse("studies:suggest", args=[study.pk]),
        nextUrl=f"{study.home_path}?step={steps[steps.index(step) + 1]}",
    )
    if study.is_rating:
        return page(request, participant, "rating_tutorial", settings=settings, **practice_sheet())
    return page(request, participant, "tutorial", kind=step, settings=settings, question="Where is the mug?")


def completion_code(request: HttpRequest, participant: Participant) -> str:
    """Anyone with the link can start a preview, so a preview shows its code only to the team."""
    entitled = request.user.is_authenticated if participant.is_preview else participant.from_prolific
    field = _CODE_FIELDS.get(participant.stage)
    return getattr(participant.study, field) if field and entitled else ""


def page(request: HttpRequest, participant: Participant, name: str, **context: Any) -> HttpResponse:
    return render(request, f"studies/{name}.html", {"participant": participant, "study": participant.study, **context})


@participant_view
@require_POST
def consent(request: HttpRequest, participant: Participant) -> HttpResponse:
    if request.POST.get("answer") in ("agree", "decline"):
        enrolling.answer_consent(participant=participant, agreed=request.POST["answer"] == "agree")
    return redirect(participant.study.home_path)


@participant_view
@require_POST
def check(request: HttpRequest, participant: Participant) -> HttpResponse:
    form = QuestionsForm(checks.comprehension_questions(participant.study), request.POST)
    if not form.is_valid():
        return page(request, participant, "check", form=form)
    if request.POST.get("attempt") in ("1", "2"):
        attempt = int(request.POST["attempt"])
        enrolling.answer_comprehension(participant=participant, attempt=attempt, passed=form.passed)
    return redirect(participant.study.home_path)


@participant_view
@require_POST
def attention(request: HttpRequest, participant: Participant) -> HttpResponse:
    # The field's name holds the check's number, so a second click is no answer to the next check.
    form = QuestionsForm([checks.attention_question(participant)], request.POST)
    if form.is_valid():
        enrolling.answer_attention(participant=participant, passed=form.passed)
    return redirect(participant.study.home_path)


@participant_view
@require_POST
def stop_waiting(request: HttpRequest, participant: Participant) -> HttpResponse:
    if not enrolling.has_worked(participant):
        enrolling.stop_working(participant)
    return redirect(participant.study.home_path)


@participant_view
@require_POST
def finish(request: HttpRequest, participant: Participant) -> HttpResponse:
    form = FeedbackForm(request.POST)
    if not form.is_valid():
        return page(request, participant, "ending", code=completion_code(request, participant), form=form)
    enrolling.leave_feedback(participant=participant, text=form.cleaned_data["feedback"])
    if "more" in request.POST:
        enrolling.take_more(participant)
    elif completion_code(request, participant):
        return redirect("prolific:complete", participant.study_id)
    elif form.cleaned_data["feedback"]:
        messages.success(request, "Thank you for your feedback.")
    return redirect(participant.study.home_path)


@login_not_required
@never_cache
@require_safe
def private(request: HttpRequest, study_id: int) -> HttpResponse:
    """The private link, which works in any browser."""
    participant = visitors.participant_with(request.GET.get("secret", ""), study_id)
    if not participant:
        return visitors.turn_away(request, "gone", status=404)
    return visitors.welcome(participant, to=reverse("review:withdraw", args=[study_id]))
