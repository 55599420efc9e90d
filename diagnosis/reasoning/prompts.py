"""What models are asked. None of these holds an example, so none can leak into a graph or a reasoning."""

import json
from collections.abc import Sequence
from contextlib import suppress
from string import ascii_uppercase

from annotation.datasets.models import Sample
from annotation.graphs.causal.values import CausalGraph
from annotation.jobs.storable import storable_text
from diagnosis.inference.protocols import Query, Reply, Shape, VisionLanguageModel

CAUSAL = "reasoning"
QUESTION_KINDS = {
    "detection": "which object is there, or how many",
    "location": "the position of one object next to another",
    "opinion": "a personal opinion",
    "perception": "a color, shape or pattern",
    CAUSAL: "a reason, purpose, consequence, meaning, job, event, time, region or setting",
}
RUNG_OPTIONS = {
    "association": "what is the case, or why",
    "intervention": "what will happen if someone does something",
    "counterfactual": "what would have happened if the past had been different",
}

BUILDING = {
    "sorting": 'What does this question ask about?\n"{question}"\nOptions:\n{options}\nAnswer:',
    "evidence": (
        "Question: {question}\n{answer}Describe the people and things in the image that are clues to the answer: "
        "what they look like and what they are doing."
    ),
    "closer_look": "Describe the {thing}.",
    "assumption": '{question} What in the image tells you that the answer is "{answer}", and why?',
    "assumption_without_answer": "{question} What in the image tells you the answer, and why?",
    "reading_choice": "{graph}\n\nQuestion: {question}\nOptions:\n{options}\nAnswer:",
    "reading_short": "{graph}\n\nAnswer with one word or a short phrase: {question}",
}
EVALUATING = {
    "reasoning": (
        "{preamble}Question: {question}\n"
        "Describe what you see in the image that helps to answer this question, and what it suggests."
    ),
    "examples": "These questions were about other images.\n\n{examples}\n\nThe next question is about this image.\n",
    "graph": "These things in the image are relevant.\n{graph}\n\n",
}
CRITERIA = {
    "links": (
        "Evidence:\n{graph}\n\nExplanation: {reasoning}\n\n"
        "Does the explanation draw on this evidence? Answer yes or no."
    ),
    "consistent": (
        "Question: {question}\nExplanation: {reasoning}\nAnswer: {answer}\n\n"
        "Does the answer follow logically from the explanation? Answer yes or no."
    ),
    "supported": (
        "Premise:\n{graph}\n\nHypothesis: {reasoning}\n\nIs the hypothesis supported by the premise? Answer yes or no."
    ),
}

_WORD = r"[^\s.!?:]+"
SENTENCE_REST = rf"(?: {_WORD}){{3,}}\."
SENTENCE = rf"[A-Z][^\s.!?:]*{SENTENCE_REST}"
"""Four words or more: left to itself, a small model gives a bare answer whatever it is asked."""
LINK = f"The presence of{SENTENCE_REST}"
"""This opening makes a model name its evidence before its conclusion."""
_TEXT_SCHEMA = {
    "type": "object",
    "properties": {"sentences": {"type": "string"}},
    "required": ["sentences"],
    "additionalProperties": False,
}


def shaped(model: VisionLanguageModel, pattern: str) -> Shape | None:
    return Shape(pattern, _TEXT_SCHEMA) if model.follows_shapes else None


def prose_of(reply: Reply) -> str:
    """An endpoint that follows the schema wraps its sentences in JSON, which the token limit may cut short."""
    for ending in ("", "}", '"}'):
        with suppress(ValueError, LookupError, TypeError, AttributeError):
            return storable_text(json.loads(reply.text + ending)["sentences"]).strip()
    return reply.text


def graph_text(graph: CausalGraph) -> str:
    names = graph.names
    facts = [*map(graph.wording, graph.attributes), *map(graph.wording, graph.relations)]
    lines = {
        "Objects": ", ".join(names.values()) + "." * bool(names),
        "Facts": "; ".join(facts) + "." * bool(facts),
        "Assumptions": " ".join(graph.assumptions),
    }
    return "\n".join(f"{heading}: {line}" for heading, line in lines.items() if line)


def choice_query(template: str, options: Sequence[str], **values: str) -> Query:
    lines = "\n".join(f"{letter}. {text}" for letter, text in zip(ascii_uppercase, options, strict=False))
    return Query(template.format(options=lines, **values).strip(), tuple(ascii_uppercase[: len(options)]))


def with_options(sample: Sample) -> str:
    """Without letters, which would tempt a model to answer before it has reasoned."""
    return sample.question + f"\nOptions: {', '.join(sample.choices)}" * bool(sample.choices)


def example_text(sample: Sample) -> str:
    """The longest rationale is the least likely to be the answer restated."""
    reasoning = f"Reasoning: {max(sample.rationales, key=len)}\n" if sample.rationales else ""
    return f"Question: {with_options(sample)}\n{reasoning}Answer: {sample.reference_answer}"
