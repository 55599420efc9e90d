"""Getting a model's answer, its rationale and its REALLY-KNOWs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from diagnosis.inference.prompts import MAX_SENTENCES, Prompts
from diagnosis.inference.protocols import Check, Picture, Refusal, Reply, Request, Shape, VisionLanguageModel
from diagnosis.inference.replies import ask
from diagnosis.method.readings import readings_of, with_pronouns_resolved
from diagnosis.method.sentences import keeps_to_sentence, pattern_of, rationale_sentences, schema_of
from diagnosis.method.statements import Statement, grounded, parse_statements

FREE_FORM, BY_SENTENCE = "free-form", "sentence"
SENTENCE_TOKENS = 64


class Question(NamedTuple):
    text: str
    picture: Picture
    closed: bool

    def request(self, model: VisionLanguageModel) -> Request:
        return Request((self.text,), self.picture, probabilities=self.closed and model.gives_probabilities)


class ReallyKnow(NamedTuple):
    statement: Statement
    route: str
    sentence: str = ""


@dataclass
class Explanation:
    question: Question
    replies: list[Reply] = field(default_factory=list)
    """To the question, and then to each of `prompts`."""
    prompts: list[str] = field(default_factory=list)
    really_know: list[ReallyKnow] = field(default_factory=list)
    refusal: str = ""

    @property
    def turns(self) -> tuple[str, ...]:
        asked = [self.question.text, *self.prompts]
        return tuple(text for prompt, reply in zip(asked, self.replies, strict=True) for text in (prompt, reply.text))


def explain(
    model: VisionLanguageModel, questions: Sequence[Question], prompts: Prompts, check: Check
) -> list[Explanation]:
    """Hold all the conversations together, a turn at a time."""
    explanations = [Explanation(question) for question in questions]
    _add_turn(model, explanations, lambda each: each.question.request(model), check)
    for rationale_prompt in (prompts.rationale, prompts.rationale_again):
        lacking = [each for each in explanations if not each.refusal and not each.really_know]
        for explanation in lacking:
            explanation.replies, explanation.prompts = explanation.replies[:1], []
        for prompt in (rationale_prompt, prompts.structuring):
            _add_turn(model, lacking, _following(prompt), check)
        lacking = [each for each in lacking if not each.refusal]
        for explanation in lacking:
            _, rationale, structured = explanation.replies
            statements = parse_statements(structured.text, cut_off=structured.cut_off)
            # With nothing said, no triplet can be told from an invention.
            kept = (
                grounded(statements, rationale.text, examples=prompts.structuring_examples()) if rationale.text else []
            )
            explanation.really_know = [ReallyKnow(statement, FREE_FORM) for statement in kept]
        _ask_by_sentence(model, [each for each in lacking if not each.really_know], prompts, check)
    return explanations


def _following(prompt: str) -> Callable[[Explanation], Request]:
    return lambda explanation: Request((*explanation.turns, prompt), explanation.question.picture)


def _add_turn(
    model: VisionLanguageModel,
    explanations: Sequence[Explanation],
    request_of: Callable[[Explanation], Request],
    check: Check,
) -> None:
    going = [each for each in explanations if not each.refusal]
    requests = [request_of(each) for each in going]
    for explanation, request, reply in zip(going, requests, ask(model, requests, check), strict=True):
        if isinstance(reply, Refusal):
            explanation.refusal = reply.reason
        else:
            explanation.replies.append(reply)
            explanation.prompts = list(request.turns[2::2])


def _ask_by_sentence(
    model: VisionLanguageModel, explanations: Sequence[Explanation], prompts: Prompts, check: Check
) -> None:
    asked = [(explanation, sentence) for explanation in explanations for sentence in _sentences(explanation.replies[1])]
    found = structure_sentences(model, [sentence for _, sentence in asked], prompts, check)
    for explanation, sentence in asked:
        statement = found.get(sentence)
        if isinstance(statement, Refusal):
            explanation.refusal = statement.reason
        elif statement and statement not in [each.statement for each in explanation.really_know]:
            explanation.really_know.append(ReallyKnow(statement, BY_SENTENCE, sentence))


def structure_sentences(
    model: VisionLanguageModel, sentences: Sequence[str], prompts: Prompts, check: Check
) -> dict[str, Statement | Refusal]:
    """Have the model give each sentence's triplet, in that sentence's words. Those that have none are left out."""
    asked = {sentence: readings for sentence in sentences if (readings := readings_of(sentence))}
    requests = [
        Request(
            prompts.sentence_turns(sentence),
            max_tokens=SENTENCE_TOKENS,
            shape=Shape(pattern_of(readings), schema_of(readings)) if model.follows_shapes else None,
        )
        for sentence, readings in asked.items()
    ]
    found: dict[str, Statement | Refusal] = {}
    for sentence, reply in zip(asked, ask(model, requests, check), strict=True):
        if isinstance(reply, Refusal):
            found[sentence] = reply
            continue
        for statement in parse_statements(reply.text, cut_off=reply.cut_off)[:1]:
            if keeps_to_sentence(statement, sentence):
                found[sentence] = statement
    return found


def _sentences(rationale: Reply) -> list[str]:
    return with_pronouns_resolved(rationale_sentences(rationale.text, cut_off=rationale.cut_off))[:MAX_SENTENCES]
