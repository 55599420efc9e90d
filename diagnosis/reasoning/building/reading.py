"""Stage 4's reader: a language model that answers from a graph, without the photo."""

import math
from string import ascii_uppercase

from annotation.datasets.models import Sample
from annotation.graphs.causal.values import CausalGraph
from diagnosis.inference.protocols import Check, LanguageModel, Query, Refusal
from diagnosis.inference.replies import consult
from diagnosis.method.answers import parse_answer, score_answer
from diagnosis.method.leakage import with_answer_blanked
from diagnosis.method.pruning import Reading
from diagnosis.reasoning.prompts import BUILDING, choice_query, graph_text
from diagnosis.reports.frames import RIGHT_FROM


class Refused(Exception):
    pass


def can_be_checked(sample: Sample) -> bool:
    return bool(sample.answers) and sample.kind != Sample.Kind.OPEN


def read_graph(model: LanguageModel, sample: Sample, check: Check, graph: CausalGraph) -> Reading:
    """A drafter that was told the answer writes it into its assumption, which would make any graph sufficient."""
    graph = with_answer_blanked(graph, choices=sample.choices, answers=sample.answers)
    values = {"graph": graph_text(graph), "question": sample.question}
    if is_choice := sample.kind == Sample.Kind.CHOICE:
        query = choice_query(BUILDING["reading_choice"], sample.choices, **values)
    else:
        query = Query(BUILDING["reading_short"].format(**values).strip())
    [reply] = consult(model, [query], check)
    if isinstance(reply, Refusal):
        raise Refused(reply.reason)
    if not is_choice:
        right = _is_right(parse_answer(reply.text, kind=sample.kind, choices=None), sample)
        return Reading(reply.text, right, float(right))
    logprobs = zip(query.labels, reply.target_logprobs, strict=True)
    support = sum(math.exp(logprob) for letter, logprob in logprobs if _is_right(letter, sample))
    return Reading(sample.choices[ascii_uppercase.index(reply.text)], _is_right(reply.text, sample), support)


def _is_right(parsed: str | None, sample: Sample) -> bool:
    return (score_answer(parsed, kind=sample.kind, choices=sample.choices, answers=sample.answers) or 0) >= RIGHT_FROM
