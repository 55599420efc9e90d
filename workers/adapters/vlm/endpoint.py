"""Any server with OpenAI's chat completions: vLLM, Ollama, llama.cpp or a hosted API."""

import base64
import json
import math
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from typing import Any

import openai
import PIL.Image
from django.conf import settings

from annotation.datasets.images import png_bytes
from annotation.jobs.errors import JobError
from diagnosis.inference.pictures import picture_of
from diagnosis.inference.probabilities import NEGLIGIBLE
from diagnosis.inference.protocols import IMPOSSIBLE, Check, ModelChoice, Refusal, Reply, Request, Shape, Token

RETRIES = 8
"""The client waits 0.5 to 8 s between tries, or as long as the server asks."""
TOP_LOGPROBS = 20
_TRIAL_SCHEMA = {
    "type": "object",
    "properties": {"word": {"type": "string", "enum": ["quince"]}},
    "required": ["word"],
    "additionalProperties": False,
}


class EndpointModel:
    preprocessing = "png"
    device = "endpoint"

    def __init__(self, choice: ModelChoice) -> None:
        self.choice = choice
        self.client = openai.OpenAI(
            base_url=choice.endpoint,
            # Never empty, or the client would send OPENAI_API_KEY to whichever server this is.
            api_key=settings.ENDPOINT_API_KEY or "none",
            max_retries=RETRIES,
            timeout=settings.ENDPOINT_TIMEOUT,
        )
        self.length_field = "max_tokens"
        self._try_out()

    def reply(self, requests: Sequence[Request], check: Check) -> Iterator[tuple[int, Reply | Refusal]]:
        pool = ThreadPoolExecutor(settings.ENDPOINT_CONCURRENCY)
        try:
            waiting = {pool.submit(self._ask, request): index for index, request in enumerate(requests)}
            while waiting:
                finished, _ = wait(waiting, timeout=0.5, return_when=FIRST_COMPLETED)
                for future in sorted(finished, key=lambda future: future.exception() is not None):
                    yield waiting.pop(future), future.result()
                check()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def _try_out(self) -> None:
        """Learn what the server can do before a run depends on it. Some ignore what they do not know."""
        picture = picture_of(lambda: PIL.Image.new("RGB", (64, 64), "grey"), size=None)
        turns = ("Which colour is this?",)
        plain = self._ask(Request(turns, picture, max_tokens=16))
        if isinstance(plain, Refusal) and "max_completion_tokens" in plain.reason:
            self.length_field = "max_completion_tokens"
            plain = self._ask(Request(turns, picture, max_tokens=16))
        if isinstance(plain, Refusal):
            raise JobError(f"The model {self.choice.name} did not answer a trial question. {plain.reason}")
        scored = self._ask(Request(turns, picture, max_tokens=16, probabilities=True))
        self.gives_probabilities = isinstance(scored, Reply) and bool(scored.tokens)
        shaped = self._ask(Request(("Name a fruit.",), max_tokens=32, shape=Shape("", _TRIAL_SCHEMA)))
        self.follows_shapes = isinstance(shaped, Reply) and "".join(shaped.text.split()) == '{"word":"quince"}'

    def _ask(self, request: Request) -> Reply | Refusal:
        try:
            response = self.client.chat.completions.with_raw_response.create(**self._body(request))
        except openai.APITimeoutError:
            return Refusal(f"The endpoint gave no reply within {settings.ENDPOINT_TIMEOUT:g} s, in several tries.")
        except openai.APIConnectionError:
            raise JobError(f"The endpoint {self.choice.endpoint} cannot be reached.") from None
        except openai.APIStatusError as error:
            return _refusal(error)
        try:
            return _read(json.loads(response.text)["choices"][0], request)
        except (ValueError, LookupError, TypeError, AttributeError):
            return Refusal("The endpoint's reply was not a chat completion.")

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
    """End the run on what would fail every sample."""
    # A refusal may quote the key, whole or in part.
    if error.status_code in (401, 403):
        raise JobError(
            f"The endpoint refused the key (HTTP {error.status_code}). Set DIAVLO_ENDPOINT_API_KEY for the worker."
        ) from None
    said = error.body.get("message") if isinstance(error.body, dict) else error.body
    reason = f"The endpoint answered HTTP {error.status_code}: {_without_key(' '.join(str(said).split()))[:300]}"
    if error.status_code in (402, 404, 429):
        raise JobError(reason) from None
    return Refusal(reason)


def _without_key(text: str) -> str:
    return text.replace(settings.ENDPOINT_API_KEY, "[key]") if settings.ENDPOINT_API_KEY else text


def _read(choice: dict[str, Any], request: Request) -> Reply | Refusal:
    text = choice["message"].get("content")
    if choice.get("finish_reason") == "content_filter" or not isinstance(text, str):
        return Refusal("The endpoint withheld its reply.")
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
