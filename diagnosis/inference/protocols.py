"""What DiaVLo asks of models. The adapters in `workers` provide it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import PIL.Image

if TYPE_CHECKING:
    import numpy as np

MAX_NEW_TOKENS = 256
PRECISIONS = ("float32", "bfloat16", "float16")
IMPOSSIBLE = -9999.0
"""Stands for the logarithm of 0, which JSON cannot hold."""

Check = Callable[[], None]
"""Called between pieces of slow work; it raises if the work must stop."""


@dataclass(frozen=True)
class ModelChoice:
    """The model under test. A run pins `precision` and `revision` when it first loads it."""

    name: str
    endpoint: str = ""
    remote_code: bool = False
    precision: str = ""
    revision: str = ""


@dataclass(frozen=True)
class Picture:
    """Pixels that are drawn only when a model needs them, so that hundreds of requests take little memory."""

    digest: str
    size: int | None
    """The longest side that the model may work at; None leaves that to the model."""
    draw: Callable[[], PIL.Image.Image] = field(compare=False)


class Shape(NamedTuple):
    """One constraint on a reply, in the forms that local models and endpoints take."""

    pattern: str
    schema: Mapping[str, Any]


@dataclass(frozen=True)
class Request:
    turns: tuple[str, ...]
    """The user's and the model's, by turns, first and last the user's."""
    picture: Picture | None = None
    """Goes with the first turn."""
    max_tokens: int = MAX_NEW_TOKENS
    shape: Shape | None = None
    probabilities: bool = False
    target: tuple[int | str, ...] = ()
    """The keys of another reply's first tokens, whose probabilities are wanted."""


class Token(NamedTuple):
    key: int | str
    text: str
    logprob: float


class Reply(NamedTuple):
    text: str
    cut_off: bool = False
    tokens: Sequence[Token] = ()
    target_logprobs: Sequence[float] = ()
    """Shorter than the target where the model tells nothing of tokens beyond those that it chose."""


class Refusal(NamedTuple):
    """The model gave no reply to one request. Never stored."""

    reason: str


class VisionLanguageModel(Protocol):
    choice: ModelChoice
    """With its precision and revision filled in."""
    preprocessing: str
    """Changes whenever the same request would reach the model in another form."""
    device: str
    gives_probabilities: bool
    follows_shapes: bool

    def reply(self, requests: Sequence[Request], check: Check) -> Iterator[tuple[int, Reply | Refusal]]:
        """Decode greedily. Yield each request's index with its reply, as they finish."""


class HelperModel(Protocol):
    name: str
    revision: str


class Query(NamedTuple):
    """A question for a language model, which sees no image."""

    prompt: str
    labels: tuple[str, ...] = ()
    """The replies to choose among, such as letters. Without any, the model writes a few words."""


class LanguageModel(HelperModel, Protocol):
    preprocessing: str

    def reply(self, queries: Sequence[Query], check: Check) -> Iterator[tuple[int, Reply | Refusal]]:
        """Given labels, a reply's text is the likeliest, and its `target_logprobs` are theirs, summing to one."""


class WordEncoder(HelperModel, Protocol):
    def in_context(self, texts: Sequence[Sequence[str]]) -> list["np.ndarray"]:
        """Return, for each text's words, a row for each word."""


class EntailmentJudge(HelperModel, Protocol):
    def contradiction(self, pairs: Sequence[tuple[str, str]]) -> list[float]: ...


class TextScorer(HelperModel, Protocol):
    def f1(self, candidates: Sequence[str], references: Sequence[Sequence[str]]) -> list[float]: ...
