"""What a BERT-like encoder makes of each word of a text."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

from annotation.jobs.batching import batched
from annotation.jobs.errors import JobError
from workers.adapters.checkpoints import loading, revision_of
from workers.adapters.hardware import best_device

_BATCH = 16
_MAX_TOKENS = 512


def encoder_up_to(name: str, layer: int) -> tuple[Any, Any]:
    """Return the tokeniser, and the model without its later layers."""
    with loading(name):
        tokenizer = AutoTokenizer.from_pretrained(name)
        model = AutoModel.from_pretrained(name, dtype=torch.float32)
        if not 1 <= layer <= len(model.encoder.layer):
            raise JobError(f"The model {name} has layers 1 to {len(model.encoder.layer)}, and no layer {layer}.")
        model.encoder.layer = model.encoder.layer[:layer]
        return tokenizer, model.to(best_device()).eval()


class ContextualWords:
    def __init__(self, name: str, layer: int) -> None:
        self.name, self.revision = name, revision_of(name)
        self._tokenizer, self._model = encoder_up_to(name, layer)

    @torch.inference_mode()
    def in_context(self, texts: Sequence[Sequence[str]]) -> list[np.ndarray]:
        """A word's vector is the sum of its pieces'. Words past the model's context get zeros."""
        vectors = [np.zeros((len(words), self._model.config.hidden_size), np.float32) for words in texts]
        for batch in batched(
            sorted((n for n, words in enumerate(texts) if words), key=lambda n: len(texts[n])), _BATCH
        ):
            inputs = self._tokenizer(
                [list(texts[number]) for number in batch],
                is_split_into_words=True,
                padding=True,
                truncation=True,
                max_length=_MAX_TOKENS,
                return_tensors="pt",
            ).to(self._model.device)
            states = self._model(**inputs).last_hidden_state.cpu().numpy()
            for row, number in enumerate(batch):
                for word, state in zip(inputs.word_ids(row), states[row], strict=True):
                    if word is not None:
                        vectors[number][word] += state
        return vectors
