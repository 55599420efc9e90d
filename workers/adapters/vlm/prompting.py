"""Turning requests into a processor's inputs."""

import math
import re
from collections.abc import Sequence
from typing import Any

from diagnosis.inference.protocols import Picture, Refusal, Request


class Prompter:
    def __init__(self, model: Any, processor: Any) -> None:
        self.processor, self.tokenizer = processor, processor.tokenizer
        self.context = getattr(model.config.get_text_config(), "max_position_embeddings", None) or math.inf
        if self.tokenizer.pad_token is None:
            self.tokenizer.pad_token = self.tokenizer.eos_token
        added = {token.content for token in self.tokenizer.added_tokens_decoder.values() if token.special}
        controls = {*added, *self.tokenizer.all_special_tokens, getattr(processor, "image_token", "")}
        self._control = re.compile("|".join(re.escape(token) for token in controls if len(token) > 1) or "(?!)")

    def text(self, request: Request) -> str:
        messages: list[dict[str, Any]] = [
            {"role": ("user", "assistant")[number % 2], "content": [{"type": "text", "text": self._plain(turn)}]}
            for number, turn in enumerate(request.turns)
        ]
        if request.picture:
            messages[0]["content"].insert(0, {"type": "image"})
        return self.processor.apply_chat_template(messages, add_generation_prompt=True, tokenize=False)

    def inputs(self, texts: Sequence[str], pictures: Sequence[Picture], **options: Any) -> Any:
        """Either every text has a picture, all of one size limit, or none has."""
        if pictures:
            options.update(self._resolution(pictures[0].size), images=[[each.draw()] for each in pictures])
        return self.processor(
            text=list(texts),
            add_special_tokens=self._lacks_opening(texts[0]),
            padding=True,
            padding_side="left",
            return_tensors="pt",
            **options,
        )

    def token_ids(self, text: str) -> list[int]:
        return self.tokenizer(text, add_special_tokens=self._lacks_opening(text))["input_ids"]

    def refusal(self, request: Request, length: int) -> Refusal | None:
        if length + request.max_tokens <= self.context:
            return None
        return Refusal(f"The conversation is longer than the model's context of {self.context} tokens.")

    def _plain(self, text: str) -> str:
        """Break up control tokens, so that a question that mentions <image> stays text."""
        return self._control.sub(lambda found: f"{found[0][0]} {found[0][1:]}", text)

    def _lacks_opening(self, text: str) -> bool:
        return not (self.tokenizer.bos_token and text.startswith(self.tokenizer.bos_token))

    def _resolution(self, size: int | None) -> dict[str, Any]:
        """Some processors enlarge every image to a fixed number of tiles, which would undo a lower size."""
        images = self.processor.image_processor
        if size and getattr(images, "do_image_splitting", False) and images.size.get("longest_edge"):
            return {"size": {"longest_edge": min(size, images.size["longest_edge"])}}
        if size and getattr(images, "max_patches", None) and images.size.get("height"):
            return {"max_patches": min(images.max_patches, math.ceil(size / images.size["height"]) ** 2)}
        return {}
