"""A worker's step: the candidates of one image."""

from collections.abc import Callable
from functools import lru_cache

from django.db.models import F, Max

from annotation.datasets.images import load_pixels
from annotation.datasets.locking import lock_dataset
from annotation.datasets.models import Label, Sample
from annotation.datasets.vocabulary import known_labels, vocabulary_stamp
from annotation.graphs.candidates import replace_candidates
from annotation.graphs.models import GraphVersion, ShouldKnow
from annotation.jobs.claims import Claim
from annotation.jobs.errors import JobError
from annotation.jobs.profiles import PROFILES, Profile
from annotation.proposing.experience import Experience
from annotation.proposing.launching import samples_to_propose
from annotation.proposing.models import Proposing
from annotation.proposing.phrases import label_key
from annotation.proposing.proposer import Proposer
from annotation.proposing.protocols import Detector, Embedder, ImageTextScorer

MAX_LESSONS = 20_000
"""The newest SKs that the proposer learns from."""


def propose_candidates(
    claim: Claim,
    *,
    detector: Callable[[Profile], Detector],
    scorer: Callable[[Profile], ImageTextScorer],
    embedder: Callable[[str], Embedder],
) -> None:
    proposing = Proposing.objects.filter(job=claim.job).select_related("dataset").first()
    if proposing is None:
        raise JobError("The dataset was deleted.")
    profile = PROFILES[proposing.profile]
    proposer = Proposer(
        profile,
        detector(profile),
        scorer(profile),
        embedder(profile.similarity),
        _vocabulary(vocabulary_stamp()),
        _experience(GraphVersion.objects.aggregate(latest=Max("created_at"))["latest"]),
    )
    for item in claim.items:
        claim.check()
        _propose_for_image(claim, item, proposing, proposer)


def question_of(sample: Sample) -> str:
    """What the candidates should be relevant to. A short answer often names the very thing that is asked about."""
    if sample.kind == Sample.Kind.OPEN or not sample.answers:
        return sample.question
    return f"{sample.question} {sample.reference_answer}"


def _propose_for_image(claim: Claim, item: int, proposing: Proposing, proposer: Proposer) -> None:
    digest = Sample.objects.filter(pk=item).values_list("image", flat=True).first()
    wanted = samples_to_propose(proposing.dataset, replace=proposing.replace).filter(image__pk=digest)
    samples = list(wanted)
    found = proposer.propose(load_pixels(digest), [question_of(each) for each in samples]) if samples and digest else []
    source = f"DiaVLo's proposer ({proposer.detector.name}; {proposer.detector.revision})"
    with claim.finishing(item):
        # An import may have brought candidates while the models worked, or be publishing some now.
        lock_dataset(proposing.dataset_id)
        still = set(wanted.values_list("pk", flat=True))
        results = {sample.pk: each for sample, each in zip(samples, found, strict=True) if sample.pk in still}
        # Finding nothing is no reason to retire what a sample has.
        proposals = {pk: each for pk, each in results.items() if each}
        replace_candidates(proposals=proposals, source=source)
        Proposing.objects.filter(pk=proposing.pk).update(
            samples=F("samples") + len(proposals), empty=F("empty") + len(results) - len(proposals)
        )


@lru_cache(maxsize=1)
def _vocabulary(stamp: object) -> frozenset[str]:
    return frozenset(label_key(label) for label in known_labels(Label.Kind.CONCEPT))


@lru_cache(maxsize=1)
def _experience(stamp: object) -> Experience:
    """Learn from people's graphs in every dataset, and from none that a model labelled."""
    rows = ShouldKnow.objects.current().exclude(origin=ShouldKnow.Origin.MODEL).order_by("-pk")[:MAX_LESSONS]
    return Experience(row.triplet for row in rows)
