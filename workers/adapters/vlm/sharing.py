"""Decoding that computes nothing twice: tiles and prefixes are shared, and finished sequences leave the batch."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch

from diagnosis.inference.protocols import Check
from workers.adapters.vlm.choosing import Chooser
from workers.adapters.vlm.onednn import speed_up
from workers.adapters.vlm.prefixes import Prefix, Prefixes, cache_of, prefix_in
from workers.adapters.vlm.prompting import Prompter
from workers.adapters.vlm.tiles import TILINGS, Eye, Seen

PLAIN_DECODERS = {"llama", "mistral", "qwen2", "qwen3"}
CPU_CACHE_BYTES = 768 * 1024**2


class Prompt(NamedTuple):
    chooser: Chooser
    marks: np.ndarray
    embeddings: torch.Tensor


class SharingDecoder:
    batch_size = 32

    @staticmethod
    def knows(model: Any) -> bool:
        config = model.config
        # Pixtral passes as LLaVA, but its tiles have no fixed size.
        tiled = config.model_type in TILINGS and config.vision_config.model_type != "pixtral"
        own_code = not type(model).__module__.startswith("transformers.")
        return tiled and not own_code and config.get_text_config().model_type in PLAIN_DECODERS

    def __init__(self, model: Any, prompter: Prompter) -> None:
        self.model, self.prompter = model, prompter
        speed_up(model)
        self.tiling = TILINGS[model.config.model_type](model, prompter)
        self.language, self.head = model.get_decoder(), model.get_output_embeddings()
        self.device = model.get_input_embeddings().weight.device
        self.capacity = torch.cuda.mem_get_info(self.device)[0] // 4 if self.device.type == "cuda" else CPU_CACHE_BYTES
        self.forget()

    def forget(self) -> None:
        self.eye = Eye(self.model, self.tiling, capacity=self.capacity // 4)
        self.prefixes = Prefixes(self.capacity)

    @torch.no_grad()
    def decode(self, choosers: Sequence[Chooser], check: Check) -> Iterator[Chooser]:
        # A GPU encodes one picture while the next is drawn and cut, as long as nothing waits for its features.
        pictures = dict.fromkeys(chooser.request.picture for chooser in choosers)
        seen = {picture: self.eye.see(picture, check) if picture else None for picture in pictures}
        prompts = [self._prompt(chooser, seen[chooser.request.picture]) for chooser in choosers]
        going: dict[Chooser, Prefix] = {}
        # In this order, neighbours share the longest prefixes.
        for prompt in sorted(prompts, key=lambda prompt: prompt.marks.tobytes()):
            check()
            if not prompt.chooser.refusal:
                going[prompt.chooser] = self._read(prompt)
            if prompt.chooser.done:
                going.pop(prompt.chooser, None)
                yield prompt.chooser
            if sum(prefix.nbytes for prefix in going.values()) > self.capacity // 2:
                yield from self._write(going, check)
                going = {}
        yield from self._write(going, check)

    def _prompt(self, chooser: Chooser, seen: Seen | None) -> Prompt:
        """The prompt, followed by the target, so that one pass both scores the target and tries it as the reply."""
        request = chooser.request
        text = self.prompter.text(request)
        if seen:
            text = text.replace(self.prompter.processor.image_token, seen.placeholder)
        ids = self.prompter.token_ids(text)
        chooser.refusal = self.prompter.refusal(request, len(ids))
        marks = torch.tensor(ids + chooser.target, device=self.device)
        embeddings = self.model.get_input_embeddings()(marks)
        if seen:
            places = marks == self.model.config.image_token_id
            places[len(ids) :] = False
            embeddings[places] = seen.features.to(embeddings)
            marks[places] = _fingerprints(embeddings[places])
        return Prompt(chooser, marks.cpu().numpy(), embeddings)

    def _read(self, prompt: Prompt) -> Prefix:
        """Choose as many tokens as the one pass allows; return the states before the last of them."""
        chooser, marks, embeddings = prompt
        start = len(marks) - len(chooser.target)
        known = self.prefixes.longest(marks[: start - 1])
        cache = cache_of([known], room=len(marks) - len(known.marks))
        hidden = self.language(inputs_embeds=embeddings[None, len(known.marks) :], cache=cache, use_cache=True)
        logits = self.head(hidden.last_hidden_state[0, -len(chooser.target) - 1 :])
        for row in logits[:-1]:
            chooser.score_target(row)
        for row in logits:
            chooser.choose(row)
            if chooser.done or chooser.tokens != chooser.target[: len(chooser.tokens)]:
                break
        whole = prefix_in(cache, 0, marks)
        self.prefixes.keep(whole)
        return whole.first(start + len(chooser.tokens) - 1)

    def _write(self, going: dict[Chooser, Prefix], check: Check) -> Iterator[Chooser]:
        if not going:
            return
        choosers, marks = list(going), [prefix.marks.tolist() for prefix in going.values()]
        cache = cache_of(list(going.values()), room=max(chooser.request.max_tokens for chooser in choosers))
        while choosers:
            check()
            for chooser, sequence in zip(choosers, marks, strict=True):
                sequence.append(chooser.tokens[-1])
            for chooser, logits in zip(choosers, self._step(cache, marks), strict=True):
                chooser.choose(logits)
            for row in reversed([row for row, chooser in enumerate(choosers) if chooser.done]):
                self._remember(choosers[row], prefix_in(cache, row, np.array(marks[row])))
                yield choosers[row]
                choosers[row], marks[row] = choosers[-1], marks[-1]
                del choosers[-1], marks[-1]
                for layer in cache.layers:
                    layer.remove(row)

    def _step(self, cache: Any, marks: list[list[int]]) -> torch.Tensor:
        lengths = torch.tensor([[len(sequence)] for sequence in marks], device=self.device)
        width = cache.get_seq_length() + 1
        hidden = self.language(
            input_ids=torch.tensor([sequence[-1:] for sequence in marks], device=self.device),
            attention_mask=torch.arange(width, device=self.device) >= width - lengths,
            position_ids=lengths - 1,
            cache=cache,
            use_cache=True,
        )
        return self.head(hidden.last_hidden_state[:, -1])

    def _remember(self, chooser: Chooser, prefix: Prefix) -> None:
        """Keep a long reply for the conversation's next turn."""
        if len(chooser.request.turns) > 1 and chooser.request.picture:
            self.prefixes.keep(Prefix(prefix.marks, [(keys.clone(), values.clone()) for keys, values in prefix.states]))


def _fingerprints(rows: torch.Tensor) -> torch.Tensor:
    """Hash each row's bits to 64: a random linear map, in arithmetic that wraps."""
    bits = rows.contiguous().view(torch.int16).long()
    weights = torch.randint(-(2**62), 2**62, bits.shape[1:], generator=torch.Generator().manual_seed(0))
    return (bits * weights.to(bits.device)).sum(dim=1)
