"""Attribution and the judge's verdicts, for any reasoning and graph."""

import math
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from annotation.graphs.causal.values import CausalGraph
from annotation.proposing.protocols import Embedder
from diagnosis.inference.embeddings import embeddings_of
from diagnosis.inference.protocols import Check, LanguageModel, Query, Refusal, Reply, WordEncoder
from diagnosis.inference.replies import consult
from diagnosis.method.attribution import Match, Phrase, best_match, claims_of
from diagnosis.method.words import words_of
from diagnosis.reasoning.prompts import CRITERIA, graph_text


class Argument(NamedTuple):
    graph: CausalGraph
    question: str
    reasoning: str
    answer: str


def match_triplets(arguments: Sequence[Argument], encoder: WordEncoder, embedder: Embedder) -> list[list[list[Match]]]:
    """Return, for each argument and each claim of its graph, the elements' best matches."""
    texts = [each.reasoning for each in arguments]
    texts += [" ".join(triplet) for each in arguments for triplet in claims_of(each.graph)]
    worded = {text: words_of(text) for text in texts}
    static = embeddings_of({word for words in worded.values() for word in words}, embedder)
    phrases = {
        text: Phrase(words, contextual, np.array([static[word] for word in words]))
        for (text, words), contextual in zip(worded.items(), encoder.in_context(list(worded.values())), strict=True)
    }

    def matches(triplet: Sequence[str], reasoning: str) -> list[Match]:
        """An element's context is its triplet."""
        bounds = pairwise(accumulate((len(words_of(element)) for element in triplet), initial=0))
        return [best_match(phrases[" ".join(triplet)].at(range(*each)), phrases[reasoning]) for each in bounds]

    return [[matches(triplet, each.reasoning) for triplet in claims_of(each.graph)] for each in arguments]


def judge_arguments(
    arguments: Sequence[Argument], judge: LanguageModel, check: Check
) -> list[dict[str, float] | Refusal]:
    """Return the probability that the judge says yes, by criterion. Where nothing was said, no criterion is met."""
    spoken = [each for each in arguments if words_of(each.reasoning)]
    queries = [
        Query(template.format(**each._asdict() | {"graph": graph_text(each.graph)}), ("yes", "no"))
        for each in spoken
        for template in CRITERIA.values()
    ]
    replies = iter(consult(judge, queries, check))
    verdicts = {each: _verdict({name: next(replies) for name in CRITERIA}) for each in spoken}
    return [verdicts.get(each, dict.fromkeys(CRITERIA, 0.0)) for each in arguments]


def _verdict(replies: dict[str, Reply | Refusal]) -> dict[str, float] | Refusal:
    verdict = {}
    for name, reply in replies.items():
        if isinstance(reply, Refusal):
            return reply
        verdict[name] = math.exp(reply.target_logprobs[0])
    return verdict
