"""An instruction-tuned language model: an encoder-decoder such as Flan-T5, or a chat model."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
import transformers

from annotation.jobs.batching import batched
from annotation.jobs.errors import JobError
from diagnosis.inference.keys import digest_of
from diagnosis.inference.protocols import IMPOSSIBLE, Check, Query, Refusal, Reply
from workers.adapters.checkpoints import loading, revision_of
from workers.adapters.hardware import best_device, best_precision, free_memory

MAX_PROMPT_TOKENS = 2048
SHORT_ANSWER_TOKENS = 16
_BATCH = 4


class TextModel:
    def __init__(self, name: str) -> None:
        self.name, self.revision = name, revision_of(name)
        free_memory()
        device = best_device()
        with loading(name):
            self._two_part = transformers.AutoConfig.from_pretrained(name).is_encoder_decoder
            kind = transformers.AutoModelForSeq2SeqLM if self._two_part else transformers.AutoModelForCausalLM
            self._model = kind.from_pretrained(name, dtype=best_precision(device), device_map=device).eval()
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(name, padding_side="left")
        if not self._two_part and not self._tokenizer.chat_template:
            raise JobError(f"The model {name} cannot follow instructions: it has no chat template.")
        self._tokenizer.pad_token = self._tokenizer.pad_token or self._tokenizer.eos_token
        self.preprocessing = digest_of(transformers.__version__, best_precision(device))

    def reply(self, queries: Sequence[Query], check: Check) -> Iterator[tuple[int, Reply | Refusal]]:
        prompts = [self._tokens(query.prompt) for query in queries]
        waiting = []
        for index in sorted(range(len(queries)), key=lambda index: len(prompts[index])):
            if len(prompts[index]) > MAX_PROMPT_TOKENS:
                yield index, Refusal(f"The prompt for {self.name} is longer than {MAX_PROMPT_TOKENS:,} tokens.")
            else:
                waiting.append(index)
        for batch in batched([index for index in waiting if queries[index].labels], _BATCH):
            check()
            logits = self._generate([prompts[index] for index in batch], 1).logits[0]
            yield from ((index, self._choice(row, queries[index])) for index, row in zip(batch, logits, strict=True))
        for batch in batched([index for index in waiting if not queries[index].labels], _BATCH):
            check()
            output = self._generate([prompts[index] for index in batch], SHORT_ANSWER_TOKENS)
            texts = self._tokenizer.batch_decode(output.sequences[:, -len(output.logits) :], skip_special_tokens=True)
            yield from zip(batch, map(Reply, texts), strict=True)

    def _tokens(self, prompt: str) -> list[int]:
        """A question that mentions a control token stays text."""
        if self._two_part:
            return self._tokenizer(prompt, split_special_tokens=True, verbose=False)["input_ids"]
        chat = [{"role": "user", "content": "\0"}]
        before, after = self._tokenizer.apply_chat_template(chat, add_generation_prompt=True, tokenize=False).split(
            "\0"
        )
        return [*self._encode(before), *self._encode(prompt, split_special_tokens=True), *self._encode(after)]

    def _encode(self, text: str, **options: bool) -> list[int]:
        return self._tokenizer(text, add_special_tokens=False, verbose=False, **options)["input_ids"]

    @torch.inference_mode()
    def _generate(self, prompts: Sequence[list[int]], tokens: int) -> Any:
        inputs = self._tokenizer.pad({"input_ids": prompts}, return_tensors="pt", verbose=False)
        return self._model.generate(
            **inputs.to(self._model.device),
            do_sample=False,
            repetition_penalty=1.0,
            max_new_tokens=tokens,
            pad_token_id=self._tokenizer.pad_token_id,
            output_logits=True,
            return_dict_in_generate=True,
        )

    def _choice(self, logits: torch.Tensor, query: Query) -> Reply | Refusal:
        """A label is known by its first token, with or without a capital, so one pass weighs them all."""
        firsts = [{self._encode(each)[0] for each in (label, label.capitalize())} for label in query.labels]
        if len(set().union(*firsts)) < sum(map(len, firsts)):
            return Refusal(f"The vocabulary of {self.name} cannot tell this many options apart.")
        logprobs = torch.stack([logits[list(tokens)].float().logsumexp(0) for tokens in firsts]).log_softmax(0)
        if logprobs.isnan().any():
            return Refusal(f"The model {self.name} computed NaN.")
        return Reply(query.labels[int(logprobs.argmax())], target_logprobs=logprobs.clamp(min=IMPOSSIBLE).tolist())
