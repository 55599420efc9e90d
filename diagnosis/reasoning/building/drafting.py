"""Stage 2: a vision-language model drafts the graph.

It states its evidence in sentences, and turns each into a triplet of that sentence's words. Asked for triplets or
attributes outright, a small model writes nonsense in the right form.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from annotation.datasets.models import Sample
from annotation.graphs.causal.values import MAX_ASSUMPTION_LENGTH, CausalGraph, Element, clean_assumption
from annotation.proposing.phrases import names_a_thing
from diagnosis.inference.explaining import structure_sentences
from diagnosis.inference.prompts import Prompts
from diagnosis.inference.protocols import Check, Picture, Refusal, Request, VisionLanguageModel
from diagnosis.inference.replies import ask
from diagnosis.method.graph_elements import elements_of, things_cited
from diagnosis.method.nouns import nouns_of
from diagnosis.method.readings import with_pronouns_resolved
from diagnosis.method.sentences import rationale_sentences
from diagnosis.method.words import head_of, noun_key, noun_keys
from diagnosis.reasoning import prompts
from diagnosis.reasoning.prompts import BUILDING, LINK, SENTENCE, SENTENCE_REST

MAX_SENTENCES = 12
MAX_CLOSER_LOOKS = 2
MAX_ASSUMPTIONS = 2
MAX_CITED = 6
MAX_ANSWER_LENGTH = 500
EVIDENCE_TOKENS, LOOK_TOKENS, ASSUMPTION_TOKENS = 128, 48, 64

_CLASSIFYING = noun_keys("type kind sort part name word job reason cause region world venue material pattern category")
_IN_THE_IMAGE = re.compile(r"(?<=\w) in (?:the|this) (?:image|picture|photo)(?= \w)")


@dataclass
class Sketch:
    sample: Sample
    picture: Picture
    conversation: list[str] = field(default_factory=list)
    sentences: list[str] = field(default_factory=list)
    assumptions: list[str] = field(default_factory=list)
    unused: list[str] = field(default_factory=list)
    """The sentences that gave no triplet."""
    graph: CausalGraph = field(default_factory=CausalGraph)
    refusal: str = ""


def draft_graphs(model: VisionLanguageModel, sketches: Sequence[Sketch], check: Check) -> None:
    """Fill in the sketches, a turn at a time for all of them."""

    def turn(asked: Sequence[tuple[Sketch, str, str]], tokens: int, into: Callable[[Sketch], list[str]]) -> None:
        asked = [each for each in asked if not each[0].refusal]
        requests = [
            Request((*sketch.conversation, prompt), sketch.picture, tokens, prompts.shaped(model, pattern))
            for sketch, prompt, pattern in asked
        ]
        for (sketch, prompt, _), reply in zip(asked, ask(model, requests, check), strict=True):
            if isinstance(reply, Refusal):
                sketch.refusal = reply.reason
                continue
            text = prompts.prose_of(reply)
            sketch.conversation += [prompt, text]
            into(sketch).extend(rationale_sentences(text, cut_off=reply.cut_off))

    evidence = f"{SENTENCE}(?: {SENTENCE}){{2,4}}"
    turn([(each, _opening(each.sample), evidence) for each in sketches], EVIDENCE_TOKENS, lambda each: each.sentences)
    looks = [
        (each, BUILDING["closer_look"].format(thing=thing), f"The {thing}{SENTENCE_REST}(?: {SENTENCE})?")
        for each in sketches
        for thing in _asked_about(each.sample)
    ]
    turn(looks, LOOK_TOKENS, lambda each: each.sentences)
    assuming = [(each, _for_assumption(each.sample), LINK) for each in sketches]
    turn(assuming, ASSUMPTION_TOKENS, lambda each: each.assumptions)
    _structure(model, [each for each in sketches if not each.refusal], check)


def _opening(sample: Sample) -> str:
    answer = sample.reference_answer[:MAX_ANSWER_LENGTH]
    return BUILDING["evidence"].format(question=sample.question, answer=answer and f"Right answer: {answer}\n")


def _for_assumption(sample: Sample) -> str:
    template = BUILDING["assumption" if sample.answers else "assumption_without_answer"]
    return template.format(question=sample.question, answer=sample.reference_answer[:MAX_ANSWER_LENGTH])


def _asked_about(sample: Sample) -> list[str]:
    """A small model's first description often passes over the very thing that the question names."""
    nouns = (noun for noun in nouns_of(sample.question) if re.fullmatch("[a-z]{2,30}", noun))
    return [noun for noun in nouns if names_a_thing(noun) and noun_key(noun) not in _CLASSIFYING][:MAX_CLOSER_LOOKS]


def _structure(model: VisionLanguageModel, sketches: Sequence[Sketch], check: Check) -> None:
    for sketch in sketches:
        plain = dict.fromkeys(_IN_THE_IMAGE.sub("", sentence) for sentence in sketch.sentences)
        sketch.sentences = with_pronouns_resolved(list(plain)[:MAX_SENTENCES])
    statements = structure_sentences(model, [text for each in sketches for text in each.sentences], Prompts(), check)
    for sketch in sketches:
        elements: list[Element] = []
        for sentence in sketch.sentences:
            statement = statements.get(sentence)
            if isinstance(statement, Refusal):
                sketch.refusal = statement.reason
            elif statement and (found := elements_of(statement)):
                elements += found
            else:
                sketch.unused.append(sentence)
        assumptions = [
            clean_assumption(text)
            for text in sketch.assumptions[:MAX_ASSUMPTIONS]
            if len(text) <= MAX_ASSUMPTION_LENGTH
        ]
        named = noun_keys(" ".join(map(str, elements)))
        cited = [thing for text in assumptions for thing in things_cited(text) if head_of(thing.name) not in named]
        sketch.graph = CausalGraph.of([*elements, *cited[:MAX_CITED], *assumptions])
        sketch.refusal = sketch.refusal or (sketch.graph.excess and f"The drafted graph {sketch.graph.excess}.")
