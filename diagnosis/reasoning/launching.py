"""Starting builds and evaluations. Each raises ValueError, with nothing queued, on a fault."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

from django.db import transaction

from annotation.accounts.models import User
from annotation.datasets.locking import lock_dataset
from annotation.datasets.models import Dataset, Sample
from annotation.graphs.causal.storing import graphs_of
from annotation.graphs.causal.values import CausalGraph
from annotation.graphs.models import SampleGraph
from annotation.jobs.control import resume_job, start_job
from annotation.jobs.models import Job
from annotation.jobs.profiles import PROFILES
from annotation.jobs.stages import WHOLE_JOB, Stage
from diagnosis.inference.keys import digest_of
from diagnosis.method.splits import SPLITS, TRAIN, lenders, lot_of, split_images
from diagnosis.reasoning import plan, prompts, thresholds
from diagnosis.reasoning.models import Build, Case, Draft, Evaluation
from diagnosis.reasoning.options import ALL, SCORED, BuildOptions, EvaluationOptions, ModelOptions
from diagnosis.reports.wording import counted, short_name
from diagnosis.runs.environment import library_versions
from diagnosis.runs.launching import SHORT_RUN_SAMPLES, unfinished_among


class Launch(NamedTuple):
    work: Build | Evaluation
    joined: bool
    """It was already under way, at someone else's request."""


class _Listed(NamedTuple):
    pk: int
    key: str
    image: str
    graph_revision: int | None


def launch_build(dataset: Dataset, options: BuildOptions, *, author: User | None = None, new: bool = False) -> Launch:
    """Unless `new`, an unfinished build with the same options and samples is taken up instead."""
    wanted = list(dataset.samples.usable().values_list("pk", flat=True)[: options.limit])
    protected = set(SampleGraph.objects.of(dataset).protected().values_list("pk", flat=True))
    sample_ids = [pk for pk in wanted if pk not in protected]
    if not sample_ids:
        why = "Their graphs were imported, seeded, edited or approved, and a build never replaces those."
        raise ValueError(f"The dataset {dataset} has no samples to build graphs for. {why * bool(wanted)}".strip())
    profile = PROFILES[options.profile]
    method = {
        "prompts": prompts.BUILDING,
        "question_kinds": prompts.QUESTION_KINDS,
        "rungs": prompts.RUNG_OPTIONS,
        "filter_threshold": thresholds.SURE_OF_KIND,
        "detector_threshold": thresholds.DETECTOR_SHARE * profile.detector_threshold,
        "image_text_threshold": thresholds.LEAST_FIT,
    }
    common = _common(options, method, author, wanted)
    with transaction.atomic():
        lock_dataset(dataset.pk)
        if new or not (unfinished := unfinished_among(dataset.builds.all(), common["fingerprint"])):
            build = dataset.builds.create(**common, protected=len(wanted) - len(sample_ids))
            Draft.objects.bulk_create((Draft(build=build, sample_id=pk) for pk in sample_ids), batch_size=500)
            return _queued(build, plan.BUILDING)
    # Without the dataset's lock, which a worker takes while it holds the job's.
    return _resumed(unfinished)


@transaction.atomic
def launch_evaluation(
    dataset: Dataset, options: EvaluationOptions, *, author: User | None = None, new: bool = False
) -> Launch:
    """Unless `new`, an unfinished evaluation with the same options and graphs is taken up instead."""
    lock_dataset(dataset.pk)
    rows = dataset.samples.usable().values_list("pk", "key", "image", "causal_graph__revision")
    samples = list(map(_Listed._make, rows))
    # Of all the samples, so that a new graph moves no image to another split.
    splits = split_images([each.image for each in samples], options.seed)
    # A graph is empty while a reviewer begins to write it.
    filled = set(SampleGraph.objects.of(dataset).exclude(content=CausalGraph().as_json()).values_list("pk", flat=True))
    graphed = [each for each in samples if each.pk in filled]
    if len({each.image for each in graphed}) < 2:
        raise ValueError(
            f"An evaluation needs causal graphs for two images or more of {dataset}. Build or import them."
        )
    answered = set(dataset.samples.exclude(answers=[]).values_list("pk", flat=True))
    examples = _examples([each for each in graphed if splits[each.image] == TRAIN and each.pk in answered], options)
    scored = _scored(graphed, splits, {example.image_id for example in examples}, options)
    method = {"prompts": prompts.EVALUATING | prompts.CRITERIA, "attribution_threshold": thresholds.ATTRIBUTION}
    common = _common(options, method, author, samples)
    if not new and (evaluation := unfinished_among(dataset.evaluations.all(), common["fingerprint"])):
        return _resumed(evaluation)
    sizes = Counter(splits[each.image] for each in graphed)
    evaluation = dataset.evaluations.create(
        **common,
        split_sizes={split: sizes[split] for split in SPLITS},
        without_graph=len(samples) - len(graphed),
        examples=[{"id": example.key, "text": prompts.example_text(example)} for example in examples],
    )
    places = lenders([each.image for each in graphed], options.seed)
    lender_of = {each.pk: graphed[place].pk for each, place in zip(graphed, places, strict=True)}
    graphs = graphs_of({pk for each in scored for pk in (each.pk, lender_of[each.pk])})
    cases = (_case(evaluation, graphs[each.pk], graphs[lender_of[each.pk]], splits[each.image]) for each in scored)
    Case.objects.bulk_create(cases, batch_size=500)
    return _queued(evaluation, plan.EVALUATING)


def _examples(training: Sequence[_Listed], options: EvaluationOptions) -> list[Sample]:
    if len(training) < options.examples:
        raise ValueError(
            f"The training split has {counted(len(training), 'sample')} with a graph and a reference answer: "
            f"too few for {counted(options.examples, 'in-context example')}."
        )
    drawn = sorted(training, key=lambda each: lot_of(f"example {each.key}", options.seed))
    return [Sample.objects.get(pk=each.pk) for each in drawn[: options.examples]]


def _scored(
    graphed: Sequence[_Listed], splits: dict[str, str], shown: set[str], options: EvaluationOptions
) -> list[_Listed]:
    """An example's other questions are not scored, since it may tell their answers."""
    scored = [each for each in graphed if each.image not in shown and options.split in (ALL, splits[each.image])]
    if not scored:
        remedy = "Use fewer examples." if options.split == ALL else f"Score {SCORED[ALL]} (--split all)."
        raise ValueError(f"No sample with a causal graph is left to score. {remedy}")
    return scored[: options.limit]


def _case(evaluation: Evaluation, own: SampleGraph, lent: SampleGraph, split: str) -> Case:
    return Case(
        evaluation=evaluation,
        sample_id=own.pk,
        split=split,
        content=own.content,
        origin=own.origin,
        standing=own.standing,
        # One model may go by its hub name, a folder and an endpoint's name.
        own_draft=short_name(own.drafted_by).casefold() == short_name(evaluation.model).casefold(),
        lender_id=lent.pk,
        lent_content=lent.content,
        lent_origin=lent.origin,
    )


def _common(options: ModelOptions, method: dict[str, Any], author: User | None, samples: object) -> dict[str, Any]:
    return {
        "model": options.model,
        "launched_with": asdict(options),
        "method": method,
        "fingerprint": digest_of(asdict(options), method, samples),
        "author": author,
        "precision": options.precision,
        "environment": {"libraries": library_versions()},
    }


def _resumed(work: Build | Evaluation) -> Launch:
    joined = work.queued_job.active
    resume_job(work.queued_job)
    return Launch(work, joined)


def _queued(work: Build | Evaluation, stages: Sequence[Stage]) -> Launch:
    items = work.items.all()
    work.job = start_job(
        title=f"{work}: {work.model} on {work.dataset}",
        steps={stage: [WHOLE_JOB] if stage.essential else items for stage in stages},
        parameters={"run": work.pk},
        priority=Job.Priority.SHORT if items.count() <= SHORT_RUN_SAMPLES else Job.Priority.LONG,
    )
    work.save(update_fields=["job"])
    return Launch(work, joined=False)
