"""Greedy choice of tokens, the same on every decoding path."""

from functools import cached_property
from typing import Any

import llguidance
import llguidance.hf
import torch

from diagnosis.inference.protocols import IMPOSSIBLE, Refusal, Reply, Request, Token


class Vocabulary:
    def __init__(self, model: Any, tokenizer: Any) -> None:
        self.tokenizer = tokenizer
        self.size = max(model.config.get_text_config().vocab_size, len(tokenizer))
        endings = model.generation_config.eos_token_id
        if endings is None:
            endings = tokenizer.eos_token_id
        self.endings: list[int] = [endings] if isinstance(endings, int) else list(endings)

    def text(self, tokens: list[int]) -> str:
        return self.tokenizer.decode(tokens, skip_special_tokens=True)

    def matcher(self, pattern: str) -> llguidance.LLMatcher:
        # Many chat templates leave the space before a reply to the model.
        grammar = llguidance.LLMatcher.grammar_from_regex(f" ?(?:{pattern})")
        return llguidance.LLMatcher(self._guidance, grammar, log_level=0)

    @cached_property
    def _guidance(self) -> llguidance.LLTokenizer:
        return llguidance.hf.from_tokenizer(self.tokenizer, n_vocab=self.size, eos_token=self.endings[0])


class Chooser:
    """One reply as it grows."""

    def __init__(self, request: Request, vocabulary: Vocabulary) -> None:
        self.request, self.vocabulary = request, vocabulary
        self.target = [int(key) for key in request.target]
        self.tokens: list[int] = []
        self.logprobs: list[float] = []
        self.target_logprobs: list[float] = []
        self.ended = False
        self.refusal: Refusal | None = None
        self._matcher = vocabulary.matcher(request.shape.pattern) if request.shape else None

    @property
    def done(self) -> bool:
        return self.ended or self.refusal is not None or len(self.tokens) >= self.request.max_tokens

    @property
    def on_target(self) -> bool:
        """Whether the next logits also tell the probability of the target's next token."""
        return len(self.tokens) < len(self.target) and self.tokens == self.target[: len(self.tokens)]

    def score_target(self, logits: torch.Tensor) -> None:
        """Take the logits that follow the target's tokens scored so far."""
        self.target_logprobs.append(_logprob(logits, self.target[len(self.target_logprobs)]))

    def choose(self, logits: torch.Tensor) -> int:
        token = int(self._allowed(logits).argmax())
        if logits[token].isnan():
            self.refusal = Refusal("The model computed NaN. Try another precision.")
        elif token in self.vocabulary.endings:
            self.ended = True
        else:
            self.tokens.append(token)
            if self.request.probabilities:
                self.logprobs.append(_logprob(logits, token))
            if self._matcher:
                self._matcher.consume_token(token)
                self.ended = self._matcher.is_stopped()
        return token

    def outcome(self) -> Reply | Refusal:
        if self.refusal:
            return self.refusal
        if self._matcher and self._matcher.is_error():
            return Refusal("The model's vocabulary cannot follow the template.")
        # A token's text depends on those before it, as when a character spans two.
        texts = [self.vocabulary.text(self.tokens[:end]).rstrip("\ufffd") for end in range(len(self.logprobs) + 1)]
        tokens = [
            Token(self.tokens[index], texts[index + 1][len(texts[index]) :], logprob)
            for index, logprob in enumerate(self.logprobs)
        ]
        return Reply(self.vocabulary.text(self.tokens), not self.ended, tokens, self.target_logprobs)

    def _allowed(self, logits: torch.Tensor) -> torch.Tensor:
        if not self._matcher:
            return logits
        allowed = torch.frombuffer(bytearray(self._matcher.compute_logit_bias()), dtype=torch.uint8)
        return logits.masked_fill((allowed[: len(logits)] == 0).to(logits.device), -torch.inf)


def _logprob(logits: torch.Tensor, token: int) -> float:
    return float(logits.float().log_softmax(-1)[token].nan_to_num(nan=IMPOSSIBLE, neginf=IMPOSSIBLE))
