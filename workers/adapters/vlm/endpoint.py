"""Any server with OpenAI's chat completions: vLLM, Ollama, llama.cpp or a hosted API."""

import base64
import json
import math
import random
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass, replace
from threading import Event
from typing import Any

import httpx2
import openai
import PIL.Image
from django.conf import settings

from annotation.datasets.images import png_bytes
from annotation.formats.values import MAX_TEXT_LENGTH
from annotation.jobs.errors import JobError
from diagnosis.inference.pictures import picture_of
from diagnosis.inference.probabilities import NEGLIGIBLE
from diagnosis.inference.protocols import IMPOSSIBLE, Check, ModelChoice, Refusal, Reply, Request, Shape, Token

RETRIES = 8
MAX_COSTLY_TRIES = 3
LONGEST_PAUSE_SECONDS = 8
LONGEST_RETRY_AFTER_SECONDS = 60
FIRST_PATIENCE_SECONDS = 30
"""A first try waits this long, or four times the server's slowest reply, so that one lost request costs little."""
MAX_REPLY_BYTES = 10_000_000
NONSENSE = "The endpoint's reply was not a chat completion."
TOP_LOGPROBS = 20
_TRIAL = Request(
    ("Which colour is this?",), picture_of(lambda: PIL.Image.new("RGB", (64, 64), "grey"), size=None), max_tokens=16
)
_TRIAL_SCHEMA = {
    "type": "object",
    "properties": {"word": {"type": "string", "enum": ["quince"]}},
    "required": ["word"],
    "additionalProperties": False,
}


@dataclass
class Setback(Exception):
    """One try went wrong in a way that another may not."""

    reason: str
    pause: float | None = None
    """As the server asks."""
    costly: bool = False
    """The server may have done the work, so this is repeated less often."""
    general: bool = False
    """It would meet every sample alike."""


class EndpointModel:
    preprocessing = "png"
    device = "endpoint"

    def __init__(self, choice: ModelChoice) -> None:
        self.choice = choice
        self.client = openai.OpenAI(
            base_url=choice.endpoint,
            # Never empty, or the client would send OPENAI_API_KEY to whichever server this is.
            api_key=settings.ENDPOINT_API_KEY or "none",
            # Its own retries cannot be cancelled, and take a garbled reply for a good one.
            max_retries=0,
        )
        self.length_field = "max_tokens"
        self.slowest = 0.0
        self._try_out()

    def reply(self, requests: Sequence[Request], check: Check) -> Iterator[tuple[int, Reply | Refusal]]:
        pool, abandoned = ThreadPoolExecutor(settings.ENDPOINT_CONCURRENCY), Event()
        try:
            waiting = {pool.submit(self._answer, request, abandoned): index for index, request in enumerate(requests)}
            while waiting:
                finished, _ = wait(waiting, timeout=0.5, return_when=FIRST_COMPLETED)
                for future in sorted(finished, key=lambda future: future.exception() is not None):
                    yield waiting.pop(future), future.result()
                check()
        finally:
            abandoned.set()
            pool.shutdown(wait=False, cancel_futures=True)

    def _try_out(self) -> None:
        """Learn what the server can do before a run depends on it. Some ignore what they do not know."""
        trials = [
            _TRIAL,
            replace(_TRIAL, probabilities=True),
            Request(("Name a fruit.",), max_tokens=32, shape=Shape("", _TRIAL_SCHEMA)),
        ]
        with ThreadPoolExecutor(settings.ENDPOINT_CONCURRENCY) as pool:
            plain, scored, shaped = pool.map(self._trial, trials)
            if isinstance(plain, Refusal) and "max_completion_tokens" in plain.reason:
                self.length_field = "max_completion_tokens"
                plain, scored, shaped = pool.map(self._trial, trials)
        if isinstance(plain, Refusal):
            raise JobError(f"The model {self.choice.name} did not answer a trial question. {plain.reason}")
        self.gives_probabilities = isinstance(scored, Reply) and bool(scored.tokens)
        self.follows_shapes = isinstance(shaped, Reply) and "".join(shaped.text.split()) == '{"word":"quince"}'

    def _trial(self, request: Request) -> Reply | Refusal:
        try:
            return self._ask(request, Event())
        except Setback as setback:
            return Refusal(setback.reason)

    def _answer(self, request: Request, abandoned: Event) -> Reply | Refusal:
        """A sample is blamed only if the server can still answer something else."""
        try:
            return self._ask(request, abandoned)
        except Setback as setback:
            try:
                self._ask(_TRIAL, abandoned)
            except Setback:
                raise JobError(f"The endpoint has stopped answering. {setback.reason}") from None
            return Refusal(setback.reason)

    def _ask(self, request: Request, abandoned: Event) -> Reply | Refusal:
        """Try until the server answers; raise the last Setback if it does not."""
        body, tries, costly = self._body(request), 0, 0
        while not abandoned.is_set():
            patience = math.inf if costly else max(FIRST_PATIENCE_SECONDS, 4 * self.slowest)
            try:
                return self._try(body, request, min(patience, settings.ENDPOINT_TIMEOUT))
            except Setback as setback:
                tries, costly = tries + 1, costly + setback.costly
                if tries > RETRIES or costly == MAX_COSTLY_TRIES:
                    raise (JobError(setback.reason) if setback.general else setback) from None
                # Spread out, so that requests which were turned away together do not come back together.
                pause = min(2**tries / 4, LONGEST_PAUSE_SECONDS) * random.uniform(0.75, 1)
                abandoned.wait(pause if setback.pause is None else setback.pause)
        return Refusal("The reply is no longer wanted.")

    def _try(self, body: dict[str, Any], request: Request, patience: float) -> Reply | Refusal:
        began, content = time.monotonic(), bytearray()
        stall = Setback(f"The endpoint gave no reply within {patience:g} s, in several tries.", costly=True)
        try:
            with self.client.chat.completions.with_streaming_response.create(**body, timeout=patience) as response:
                # The client's timeout is for each piece, so it never ends a reply that trickles.
                for piece in response.iter_bytes():
                    content += piece
                    if len(content) > MAX_REPLY_BYTES:
                        raise Setback(NONSENSE, costly=True)
                    if time.monotonic() - began > patience:
                        raise stall
        except (openai.APITimeoutError, httpx2.TimeoutException):
            raise stall from None
        except openai.APIConnectionError:
            raise Setback(f"The endpoint {self.choice.endpoint} cannot be reached.", general=True) from None
        except httpx2.RequestError:
            raise Setback("The endpoint's reply broke off.", costly=True) from None
        except openai.APIStatusError as error:
            return _refusal(error)
        self.slowest = max(self.slowest, time.monotonic() - began)
        try:
            return _read(json.loads(content)["choices"][0], request)
        except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError):
            raise Setback(NONSENSE, costly=True) from None

    def _body(self, request: Request) -> dict[str, Any]:
        messages: list[dict[str, Any]] = [
            {"role": ("user", "assistant")[number % 2], "content": turn} for number, turn in enumerate(request.turns)
        ]
        if request.picture:
            url = "data:image/png;base64," + base64.b64encode(png_bytes(request.picture.draw())).decode()
            image = {"type": "image_url", "image_url": {"url": url}}
            messages[0]["content"] = [image, {"type": "text", "text": request.turns[0]}]
        body = {
            "model": self.choice.name,
            "messages": messages,
            "temperature": 0,
            self.length_field: request.max_tokens,
        }
        if request.probabilities:
            body.update(logprobs=True, top_logprobs=TOP_LOGPROBS)
        if request.shape:
            schema = {"name": "reply", "schema": request.shape.schema, "strict": True}
            body.update(response_format={"type": "json_schema", "json_schema": schema})
        return body


def _refusal(error: openai.APIStatusError) -> Refusal:
    """Raise JobError on what would fail every sample, and Setback on what may pass."""
    # A refusal may quote the key, whole or in part.
    if error.status_code in (401, 403):
        raise JobError(
            f"The endpoint refused the key (HTTP {error.status_code}). Set DIAVLO_ENDPOINT_API_KEY for the worker."
        ) from None
    said = error.body.get("message") if isinstance(error.body, dict) else error.body
    reason = f"The endpoint answered HTTP {error.status_code}: {_without_key(' '.join(str(said).split()))[:300]}"
    if error.status_code in (402, 404):
        raise JobError(reason) from None
    if error.status_code in (408, 409, 429) or error.status_code >= 500:
        raise Setback(reason, pause=_pause_asked(error.response.headers), general=error.status_code == 429) from None
    return Refusal(reason)


def _pause_asked(headers: Mapping[str, str]) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            if (seconds := float(headers[name]) * unit) > 0:
                return min(seconds, LONGEST_RETRY_AFTER_SECONDS)
    return None


def _without_key(text: str) -> str:
    return text.replace(settings.ENDPOINT_API_KEY, "[key]") if settings.ENDPOINT_API_KEY else text


def _read(choice: dict[str, Any], request: Request) -> Reply | Refusal:
    text = choice["message"].get("content")
    if choice.get("finish_reason") == "content_filter" or not isinstance(text, str):
        return Refusal("The endpoint withheld its reply.")
    if len(text) > MAX_TEXT_LENGTH:
        return Refusal(f"The endpoint's reply has {len(text):,} characters, far more than it was asked for.")
    steps = ((choice.get("logprobs") or {}).get("content") or []) if request.probabilities else []
    tokens = [Token(str(step["token"]), str(step["token"]), _finite(step["logprob"])) for step in steps]
    target_logprobs = []
    for wanted, step in zip(request.target, steps, strict=False):
        listed = {each["token"]: _finite(each["logprob"]) for each in [*(step.get("top_logprobs") or []), step]}
        # An unlisted token is at most as likely as the least of those listed, and as all that they leave over.
        unlisted = min(*listed.values(), math.log(max(1 - sum(map(math.exp, listed.values())), 1e-12)))
        if wanted not in listed and unlisted > math.log(NEGLIGIBLE):
            break
        target_logprobs.append(listed.get(wanted, unlisted))
        if wanted != step["token"]:
            break
    return Reply(text, choice.get("finish_reason") == "length", tokens, target_logprobs)


def _finite(logprob: float | None) -> float:
    """llama.cpp writes null for the logarithm of 0."""
    return IMPOSSIBLE if logprob is None or not logprob > IMPOSSIBLE else min(0.0, float(logprob))
