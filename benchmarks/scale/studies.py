"""Studies from Prolific, with two people to a sample: one half done, and one that has rated causal graphs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import timedelta
from itertools import product

from django.utils import timezone

from annotation.datasets.models import Dataset
from annotation.graphs.models import Candidate
from annotation.jobs.batching import batched
from annotation.prolific.models import Submission
from annotation.studies.designing import create_study
from annotation.studies.leasing import recount_places
from annotation.studies.models import Assignment, Judgement, Participant, Rating, Report, Study, Task
from benchmarks.scale.words import Dice

PEOPLE_PER_SAMPLE = 2
Verdict = Judgement.Verdict


def make_study(dataset: Dataset, dice: Dice) -> Study:
    texts = {name: dice.text(name) for name in ("name", "consent_text")}
    study = create_study(dataset=dataset, people_per_sample=PEOPLE_PER_SAMPLE, reward=3, show_answer=True, **texts)
    _work_through(study, dataset.samples.count() // 2, dice)
    done = Assignment.objects.filter(task__study=study)
    reported = done[: done.count() // 1000 + 1]
    Report.objects.bulk_create(Report(assignment=each, reason="other", details=dice.text("Dark")) for each in reported)
    return study


def make_rating_study(dataset: Dataset, dice: Dice) -> None:
    graphs = min(dataset.samples.count(), 1000)
    study = create_study(dataset=dataset, task_kinds="rate", graphs_to_rate=graphs, people_per_sample=PEOPLE_PER_SAMPLE)
    _work_through(study, graphs, dice)


def _work_through(study: Study, samples: int, dice: Dice) -> None:
    tasks = defaultdict(list)
    for task in study.tasks.filter(position__lt=samples).order_by("position", "pk"):
        tasks[task.position // study.samples_per_person].append(task)
    for shares in batched(tasks.values(), 20):
        _hand_in(study, [share for share in shares for _ in range(PEOPLE_PER_SAMPLE)], dice)
        recount_places(dataset=study.dataset, task_ids=[task.pk for share in shares for task in share])


def _hand_in(study: Study, shares: Sequence[Sequence[Task]], dice: Dice) -> None:
    people = Participant.objects.bulk_create(_participant(study, dice) for _ in shares)
    Submission.objects.bulk_create(
        Submission(participant=each, study=study, prolific_id=each.secret[:24], status=Submission.AWAITING_REVIEW)
        for each in people
    )
    now = timezone.now()
    assignments = Assignment.objects.bulk_create(
        Assignment(task=task, participant=person, status="submitted", active_at=now, submitted_at=now, seconds=60)
        for person, share in zip(people, shares, strict=True)
        for task in share
    )
    Rating.objects.bulk_create(
        Rating(assignment=each, level=level, criterion=criterion, score=dice.randint(1, 5))
        for each in assignments
        if each.task.kind == Task.Kind.RATE
        for level, criterion in product(Rating.Level.values, Rating.Criterion.values)
    )
    candidates = Candidate.objects.in_bulk({pk for each in assignments for pk in each.task.candidate_ids})
    Judgement.objects.bulk_create(row for each in assignments for row in _judgements(each, candidates, dice))


def _participant(study: Study, dice: Dice) -> Participant:
    return Participant(
        study=study,
        from_prolific=True,
        external_id=f"{dice.getrandbits(96):024x}",
        stage=Participant.Stage.FINISHED,
        quota=study.samples_per_person,
        consented_to=study.consent_text,
        consented_at=timezone.now(),
        ended_at=timezone.now() + timedelta(minutes=dice.uniform(8, 25)),
        attention=[True, True],
        feedback=dice.text("Fine"),
    )


def _judgements(assignment: Assignment, candidates: dict[int, Candidate], dice: Dice) -> Iterator[Judgement]:
    for pk in assignment.task.candidate_ids:
        usual = Verdict.KEEP if pk % 3 == 0 else Verdict.IRRELEVANT
        verdict = usual if dice.random() < 0.95 else Verdict.WRONG
        yield Judgement(assignment=assignment, candidate_id=pk, verdict=verdict, **candidates[pk].triplet._asdict())
    if assignment.task.kind == Task.Kind.EXPAND and dice.random() < 0.5:
        yield from (Judgement(assignment=assignment, verdict=Verdict.ADDED, **t._asdict()) for t in dice.triplets(2))
