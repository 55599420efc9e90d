"""For the pages of the layers below, which cannot import this one."""

from django import template

from annotation.datasets.models import Sample
from diagnosis.reasoning.models import Draft, Evaluation
from diagnosis.runs.models import Run

register = template.Library()


@register.simple_tag
def latest_draft(sample: Sample) -> Draft | None:
    return Draft.objects.filter(sample=sample, finished=True).last()


@register.simple_tag
def latest_evaluation(run: Run) -> Evaluation | None:
    return Evaluation.objects.filter(dataset=run.dataset_id, model=run.model).only("pk").first()
