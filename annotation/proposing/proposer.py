"""Candidates for the questions about one image. The model under test has no part in this."""

from collections import Counter
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from annotation.graphs.candidates import Proposal
from annotation.graphs.triplets import Box, Triplet, box_area, box_iou
from annotation.jobs.profiles import Profile
from annotation.proposing.detections import accepted
from annotation.proposing.experience import Experience
from annotation.proposing.geometry import union
from annotation.proposing.kinds import SOUGHT, UNKNOWN
from annotation.proposing.phrases import concepts_in, split_words
from annotation.proposing.priors import PLACE_OBJECT, PLACE_SUBJECT, WORN_SINGLY, prior_strengths
from annotation.proposing.protocols import Detection, Detector, Embedder, ImageTextScorer
from annotation.proposing.things import Thing, distinct_things

if TYPE_CHECKING:
    import PIL.Image

CANDIDATES_PER_SAMPLE = 15
MAX_THINGS = 40
MIN_SCORE = 0.02
SIZE_POWER = 0.15
"""People describe large things first."""
MAX_LOOKS = 2
"""Pairs per question whose relation the image-text score decides. Each look costs as much as a whole image."""
CLOSE_CALL = 0.5
LOOK_WEIGHT = 0.3
ASKED_BOOST, TOPIC_BOOST, VERB_BOOST = 3, 2, 2
UNKNOWN_WEIGHT = 0.6
REPEAT_DECAY = 0.6
"""Each time the same words recur, as in a crowd of people wearing shirts."""


class Pair(NamedTuple):
    subject: Thing
    object: Thing
    strengths: Mapping[str, float]
    weight: float

    @property
    def relation(self) -> str:
        return max(self.strengths, key=self.strengths.__getitem__)

    @property
    def score(self) -> float:
        return self.weight * self.strengths[self.relation]


@dataclass
class Proposer:
    profile: Profile
    detector: Detector
    scorer: ImageTextScorer
    embedder: Embedder
    vocabulary: Collection[str]
    """The concepts that are worth seeking when a question names them."""
    experience: Experience = field(default_factory=Experience)

    def propose(self, pixels: "PIL.Image.Image", questions: Sequence[str]) -> list[list[Proposal]]:
        """Return each question's candidates, best first."""
        usual = [*SOUGHT, *self.experience.labels]
        asked = [concepts_in(question, self.vocabulary) for question in questions]
        found = self.detector.detect(pixels, list(dict.fromkeys([*usual, *(word for each in asked for word in each)])))
        looks: dict[tuple[Box, tuple[str, ...]], np.ndarray] = {}
        proposals = []
        for question, words in zip(questions, asked, strict=True):
            things = self.things([each for each in found if each.label in words or each.label in usual], words)
            pairs = self._pairs(things, self._weights(things, question, pixels.width * pixels.height))
            pairs = [_with_verbs_of(question, pair) for pair in pairs]
            doubtful = sorted(filter(_close_call, pairs), key=lambda pair: -pair.score)[:MAX_LOOKS]
            proposals.append(_best([self._looked(each, pixels, looks) if each in doubtful else each for each in pairs]))
        return proposals

    def things(self, found: Sequence[Detection], asked: Collection[str] = ()) -> list[Thing]:
        kept = accepted(found, threshold=self.profile.detector_threshold, overlap=self.profile.detector_overlap)
        things = distinct_things(kept, asked)
        things.sort(key=lambda thing: (not thing.asked, -thing.confidence * box_area(thing.box) ** SIZE_POWER))
        return things[:MAX_THINGS]

    def _weights(self, things: Sequence[Thing], question: str, image_area: int) -> dict[Thing, float]:
        """Return how much each thing deserves a triplet: for being sure, large, and what the question is about."""
        labels = list(dict.fromkeys(thing.label for thing in things))
        topic = dict.fromkeys(labels, 0.0)
        if question and labels:
            vectors = self.embedder.embed([question, *labels])
            topic.update(zip(labels, (vectors[1:] @ vectors[0]).clip(min=0).tolist(), strict=True))
        return {
            thing: thing.confidence
            * (box_area(thing.box) / image_area) ** SIZE_POWER
            * (ASKED_BOOST if thing.asked else 1)
            * (UNKNOWN_WEIGHT if thing.kind == UNKNOWN else 1)
            * (1 + TOPIC_BOOST * topic[thing.label])
            for thing in things
        }

    def _pairs(self, things: Sequence[Thing], weights: Mapping[Thing, float]) -> list[Pair]:
        """Return each two things once, in their more telling direction."""
        pairs = []
        for a, b in combinations(things, 2):
            both = [Pair(x, y, self._strengths(x, y), weights[x] * weights[y]) for x, y in ((a, b), (b, a))]
            if related := [pair for pair in both if pair.strengths]:
                pairs.append(max(related, key=lambda pair: pair.score))
        return _in_one_place(pairs)

    def _strengths(self, subject: Thing, other: Thing) -> dict[str, float]:
        return self.experience.revised(
            prior_strengths(subject.kind, subject.box, other.kind, other.box), subject, other
        )

    def _looked(
        self, pair: Pair, pixels: "PIL.Image.Image", looks: dict[tuple[Box, tuple[str, ...]], np.ndarray]
    ) -> Pair:
        """Let the image choose among the relations that the boxes leave open."""
        relations, region = _contenders(pair), union(pair.subject.box, pair.object.box)
        texts = tuple(f"a {pair.subject.label} {relation} a {pair.object.label}" for relation in relations)
        if (region, texts) not in looks:
            looks[region, texts] = self.scorer.score([pixels.crop(region)], texts)[0]
        odds = np.exp(LOOK_WEIGHT * (looks[region, texts] - looks[region, texts].max()))
        support = odds * [pair.strengths[relation] for relation in relations]
        return pair._replace(strengths={relations[support.argmax()]: pair.strengths[pair.relation]})


def _in_one_place(pairs: Sequence[Pair]) -> list[Pair]:
    """Keep the best account of where each thing is. A cup on a table is not held, and a hat has one wearer."""

    def fit(pair: Pair) -> float:
        # Of two people whose boxes hold a hat, it is on the one that it fits more tightly.
        tightness = box_iou(pair.subject.box, pair.object.box) ** 0.1
        return pair.strengths[pair.relation] * pair.subject.confidence * pair.object.confidence * tightness

    taken: set[Hashable] = set()
    kept = []
    for pair in sorted(pairs, key=fit, reverse=True):
        if taken.isdisjoint(claims := _claims(pair)):
            kept.append(pair)
            taken |= claims
    return kept


def _claims(pair: Pair) -> set[Hashable]:
    """What no other triplet can also be about: a thing's place, or a person's one pair of trousers."""
    if pair.relation == "wearing" and pair.object.kind in WORN_SINGLY:
        return {pair.object, (pair.subject, pair.object.kind)}
    if pair.relation in PLACE_OBJECT:
        return {pair.object}
    return {pair.subject} if pair.relation in PLACE_SUBJECT else set()


def _contenders(pair: Pair) -> list[str]:
    ranked = sorted(pair.strengths, key=lambda relation: -pair.strengths[relation])[:3]
    return [relation for relation in ranked if pair.strengths[relation] >= CLOSE_CALL * pair.strengths[ranked[0]]]


def _close_call(pair: Pair) -> bool:
    """Image-text models can see an action, but hardly tell one preposition from another."""
    contenders = _contenders(pair)
    return len(contenders) > 1 and any("ing" in relation for relation in contenders)


def _with_verbs_of(question: str, pair: Pair) -> Pair:
    verbs = {word for word in split_words(question) if word.endswith("ing")}
    strengths = {
        relation: strength * (VERB_BOOST if verbs.intersection(relation.split()) else 1)
        for relation, strength in pair.strengths.items()
    }
    return pair._replace(strengths=strengths)


def _best(pairs: Sequence[Pair]) -> list[Proposal]:
    repeats: Counter[str] = Counter()
    proposals = []
    for pair in sorted(pairs, key=lambda pair: -pair.score):
        triplet = Triplet(pair.subject.label, pair.subject.box, pair.relation, pair.object.label, pair.object.box)
        # That the sky is above things is worth saying only so often.
        words = "sky" if pair.subject.kind == "sky" else str(triplet)
        score = pair.score * REPEAT_DECAY ** repeats[words]
        repeats[words] += 1
        if score >= MIN_SCORE:
            proposals.append(Proposal(triplet, round(score / (1 + score), 4)))
    return sorted(proposals, key=lambda proposal: -(proposal.score or 0))[:CANDIDATES_PER_SAMPLE]
