from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from annotation.accounts.access import signed_in_user
from diagnosis.method.behaviour import BEHAVIOURS
from diagnosis.reports import thresholds as sweeps
from diagnosis.reports.findings.behaviour import why_no_labels
from diagnosis.reports.frames import Frame, no_link
from diagnosis.reports.judging import Draw, judge_pair, take_back_verdict
from diagnosis.reports.models import JudgedPair
from diagnosis.reports.selecting import sample_links, thresholds_in
from diagnosis.reports.views.common import counted, download, in_a_hurry, refusal, run_context, run_or_404


class VerdictForm(forms.Form):
    result = forms.IntegerField()
    really_know = forms.IntegerField()
    should_know = forms.IntegerField()
    verdict = forms.ChoiceField(choices=JudgedPair.Verdict)


@counted
def thresholds_page(request: HttpRequest, run_id: int) -> HttpResponse:
    frame = Frame(run := run_or_404(run_id), arrays=["pairs", "detections"], hurried=in_a_hurry(request))
    try:
        chosen = thresholds_in(request.GET, run)
    except ValueError as error:
        return refusal(request, error)
    link = no_link if "download" in request.GET else sample_links(run)
    halves = [
        make(frame, link, chosen, name) for make in (sweeps.sensitivity, sweeps.examples) for name in sweeps.NAMES
    ]
    wide = [sweeps.maps(frame, link, chosen), Draw(frame).error_rates(chosen)]
    detector = sweeps.detector_sweeps(frame, link)
    if "download" in request.GET:
        return download(request, [*halves, *wide, *detector], f"run-{run.pk}")
    context = {
        "chosen": chosen,
        "sliders": [(name, title, f"{getattr(chosen, name):g}") for name, title in sweeps.NAMES.items()],
        "table": sweeps.slider_table(frame, chosen),
        "present": list(zip(BEHAVIOURS, frame.label_counts(), strict=True)),
        "why_no_labels": "" if frame.preview.total else why_no_labels(frame),
        "halves": halves,
        "wide": wide,
        "detector": detector,
    }
    return render(request, "reports/thresholds.html", run_context(frame, "thresholds") | context)


@counted
def judge_page(request: HttpRequest, run_id: int) -> HttpResponse:
    run, user = run_or_404(run_id), signed_in_user(request)
    if request.method == "POST":
        form = VerdictForm(request.POST)
        if "undo" in request.POST:
            take_back_verdict(run, user)
        elif not form.is_valid() or not judge_pair(run=run, author=user, **form.cleaned_data):
            messages.warning(request, "That verdict was not saved: the two are no longer a matched pair.")
        return redirect(request.get_full_path())
    try:
        chosen = thresholds_in(request.GET, run)
    except ValueError as error:
        return refusal(request, error)
    draw = Draw(frame := Frame(run, arrays=["pairs"], hurried=in_a_hurry(request)))
    pairs, sides = draw.next_pair(chosen), draw.sides(chosen)
    context = {
        "run": run,
        "chosen": chosen,
        "verdicts": JudgedPair.Verdict.choices,
        "judged": sum(side.judged for side in sides),
        "total": sum(side.pairs for side in sides),
        "can_undo": JudgedPair.objects.filter(result__run=run, author=user).exists(),
    }
    for result, said, wanted, _ in sweeps.worded_pairs(frame, pairs):
        fields = {"result": result.pk, **{name: int(pairs[name][0]) for name in ("really_know", "should_know")}}
        context |= {"said": said, "wanted": wanted, "fields": fields, "sample": result.sample}
    return render(request, "reports/judge.html", context)
