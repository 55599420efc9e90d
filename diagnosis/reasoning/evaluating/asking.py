"""The model's reasoning, and then its answer, in each setting."""

from collections.abc import Sequence

from annotation.datasets.models import Sample
from diagnosis.inference.prompts import Prompts
from diagnosis.inference.protocols import Check, Refusal, Reply, Request, VisionLanguageModel
from diagnosis.inference.replies import ask, key_of
from diagnosis.method.answers import parse_answer
from diagnosis.reasoning import prompts
from diagnosis.reasoning.models import SETTINGS, Case, Evaluation, Reasoning
from diagnosis.reasoning.prompts import EVALUATING, SENTENCE
from diagnosis.runs.stages.explaining import photo_of

REASONING_TOKENS = 160
_PATTERN = f"{SENTENCE}(?: {SENTENCE}){{1,4}}"

Openings = dict[tuple[Case, str], Request]
"""The request for a reasoning, by case and setting."""


def openings_of(model: VisionLanguageModel, evaluation: Evaluation, cases: Sequence[Case]) -> Openings:
    pictures = {case: photo_of(case.sample, evaluation.options.image_size) for case in cases}
    shape = prompts.shaped(model, _PATTERN)
    return {
        (case, setting): Request((_opening(evaluation, case, setting),), pictures[case], REASONING_TOKENS, shape)
        for case in cases
        for setting in SETTINGS
    }


def reasonings_of(
    model: VisionLanguageModel, openings: Openings, check: Check
) -> dict[Case, list[Reasoning] | Refusal]:
    """A refusal in one setting fails the sample, so that the settings are always compared on the same samples."""
    thoughts = dict(zip(openings, ask(model, list(openings.values()), check), strict=True))
    texts = {key: prompts.prose_of(reply) for key, reply in thoughts.items() if isinstance(reply, Reply)}
    requests = [
        Request((*openings[case, setting].turns, text, _closing(case.sample)), openings[case, setting].picture)
        for (case, setting), text in texts.items()
    ]
    answers = {**thoughts, **dict(zip(texts, ask(model, requests, check), strict=True))}

    def outcome(case: Case) -> list[Reasoning] | Refusal:
        found = []
        for setting in SETTINGS:
            if isinstance(answer := answers[case, setting], Refusal):
                return answer
            parsed = parse_answer(answer.text, kind=case.sample.kind, choices=case.sample.choices)
            said = {"text": texts[case, setting], "answer": answer.text, "parsed_answer": parsed}
            reply_key = key_of(model, openings[case, setting])
            found.append(Reasoning(case=case, setting=setting, reply_key=reply_key, **said))
        return found

    return {case: outcome(case) for case in dict.fromkeys(case for case, _ in openings)}


def _opening(evaluation: Evaluation, case: Case, setting: str) -> str:
    preamble = ""
    if setting == Reasoning.Setting.IN_CONTEXT:
        preamble = EVALUATING["examples"].format(examples="\n\n".join(each["text"] for each in evaluation.examples))
    elif setting != Reasoning.Setting.ZERO_SHOT:
        graph = case.graph if setting == Reasoning.Setting.GRAPH else case.lent_graph
        preamble = EVALUATING["graph"].format(graph=prompts.graph_text(graph))
    return EVALUATING["reasoning"].format(preamble=preamble, question=prompts.with_options(case.sample))


def _closing(sample: Sample) -> str:
    """As a run asks it."""
    return Prompts().question(sample.question, kind=sample.kind, choices=sample.choices)
