"""Asking a model only what it has not been asked before."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import astuple
from typing import TypeVar

from annotation.jobs.batching import batched
from annotation.jobs.storable import storable_text
from diagnosis.inference.keys import digest_of
from diagnosis.inference.models import StoredReply
from diagnosis.inference.protocols import (
    Check,
    LanguageModel,
    Query,
    Refusal,
    Reply,
    Request,
    Token,
    VisionLanguageModel,
)

Asked = TypeVar("Asked", Request, Query)


def ask(model: VisionLanguageModel, requests: Sequence[Request], check: Check) -> list[Reply | Refusal]:
    return _replies([key_of(model, request) for request in requests], requests, model.reply, check)


def consult(model: LanguageModel, queries: Sequence[Query], check: Check) -> list[Reply | Refusal]:
    keys = [digest_of(model.name, model.revision, model.preprocessing, query) for query in queries]
    return _replies(keys, queries, model.reply, check)


def _replies(
    keys: Sequence[str],
    requests: Sequence[Asked],
    reply_to: Callable[[Sequence[Asked], Check], Iterator[tuple[int, Reply | Refusal]]],
    check: Check,
) -> list[Reply | Refusal]:
    """Each reply is stored as it arrives, so that an interrupted step loses little."""
    replies: dict[str, Reply | Refusal] = {
        row.key: Reply(row.text, row.cut_off, [Token(*token) for token in row.tokens], row.target_logprobs)
        for batch in batched(set(keys))
        for row in StoredReply.objects.filter(key__in=batch)
    }
    unasked = {key: request for key, request in zip(keys, requests, strict=True) if key not in replies}
    unasked_keys = list(unasked)
    for index, reply in reply_to(list(unasked.values()), check) if unasked else ():
        if isinstance(reply, Reply):
            reply = _storable(reply)
            StoredReply.objects.bulk_create(
                [StoredReply(key=unasked_keys[index], **reply._asdict())], ignore_conflicts=True
            )
        replies[unasked_keys[index]] = reply
    return [replies[key] for key in keys]


def key_of(model: VisionLanguageModel, request: Request) -> str:
    picture = request.picture and (request.picture.digest, request.picture.size)
    decoding = (request.max_tokens, request.shape, request.probabilities, request.target)
    return digest_of(astuple(model.choice), model.preprocessing, request.turns, picture, decoding)


def _storable(reply: Reply) -> Reply:
    tokens = [
        Token(storable_text(key) if isinstance(key, str) else key, storable_text(text), logprob)
        for key, text, logprob in reply.tokens
    ]
    return reply._replace(text=storable_text(reply.text).strip(), tokens=tokens)
