"""Decoding through transformers' own `generate`, which suits every architecture."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch

from diagnosis.inference.protocols import Check
from workers.adapters.vlm.choosing import Chooser
from workers.adapters.vlm.prompting import Prompter

Pick = Callable[[Chooser, torch.Tensor], int | None]
"""Gives a sequence's next token, or None once it is finished."""


class StockDecoder:
    def __init__(self, model: Any, prompter: Prompter) -> None:
        self.model, self.prompter = model, prompter
        self.batch_size = 16 if model.device.type == "cuda" else 4
        # A checkpoint's own sampling and penalties would make decoding less than greedy.
        own = model.generation_config
        model.generation_config = type(own)(
            bos_token_id=own.bos_token_id,
            eos_token_id=own.eos_token_id or prompter.tokenizer.eos_token_id,
            decoder_start_token_id=own.decoder_start_token_id,
            pad_token_id=prompter.tokenizer.pad_token_id,
        )

    def decode(self, choosers: Sequence[Chooser], check: Check) -> Iterator[Chooser]:
        alike = defaultdict(list)
        for chooser in choosers:
            picture = chooser.request.picture
            alike[picture is None, picture and picture.size].append(chooser)
        for group in alike.values():
            self._generate(group, _greedy, check)
            strayed = [each for each in group if len(each.target_logprobs) < len(each.target) and not each.refusal]
            for chooser in strayed:
                chooser.target_logprobs = []
            self._generate(strayed, _following_target, check)
            yield from group

    def forget(self) -> None:
        """Nothing is kept between batches."""

    def _generate(self, choosers: Sequence[Chooser], pick: Pick, check: Check) -> None:
        if not choosers:
            return
        check()
        requests = [chooser.request for chooser in choosers]
        inputs = self.prompter.inputs(
            [self.prompter.text(request) for request in requests], [each.picture for each in requests if each.picture]
        )
        for chooser, length in zip(choosers, inputs["attention_mask"].sum(dim=1).tolist(), strict=True):
            chooser.refusal = self.prompter.refusal(chooser.request, length)
        if any(chooser.refusal for chooser in choosers):
            self._generate([chooser for chooser in choosers if not chooser.refusal], pick, check)
            return

        def force_picks(input_ids: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
            check()
            forced = torch.full_like(scores, -torch.inf)
            for row, chooser in enumerate(choosers):
                token = pick(chooser, scores[row])
                forced[row, chooser.vocabulary.endings[0] if token is None else token] = 0
            return forced

        self.model.generate(
            **inputs.to(self.model.device, dtype=self.model.dtype),
            do_sample=False,
            max_new_tokens=max(request.max_tokens for request in requests),
            logits_processor=[force_picks],
        )


def _greedy(chooser: Chooser, logits: torch.Tensor) -> int | None:
    if chooser.done:
        return None
    if chooser.on_target:
        chooser.score_target(logits)
    token = chooser.choose(logits)
    return None if chooser.done else token


def _following_target(chooser: Chooser, logits: torch.Tensor) -> int | None:
    if len(chooser.target_logprobs) < len(chooser.target):
        chooser.score_target(logits)
    scored = len(chooser.target_logprobs)
    return chooser.target[scored - 1] if scored < len(chooser.target) else None
