"""SigLIP: how well a text fits an image, or each patch of one."""

from collections.abc import Sequence

import numpy as np
import PIL.Image
import torch
from torch.nn.functional import linear, normalize
from transformers import AutoProcessor, SiglipModel

from annotation.jobs.batching import batched
from annotation.jobs.profiles import Profile
from annotation.proposing.protocols import ImageTextScorer
from workers.adapters.checkpoints import loading, revision_of
from workers.adapters.hardware import best_device, best_precision
from workers.shelf import loaded

BATCH = 16
MAX_REMEMBERED_TEXTS = 20_000


def image_text_for(profile: Profile) -> ImageTextScorer:
    return loaded(Siglip, profile.image_text)


class Siglip:
    def __init__(self, name: str) -> None:
        self.name, self.revision = name, revision_of(name)
        device = best_device()
        with loading(name):
            self._processor = AutoProcessor.from_pretrained(name)
            self._model = SiglipModel.from_pretrained(name, dtype=best_precision(device)).to(device).eval()
        self._texts: dict[str, np.ndarray] = {}

    def score(self, images: Sequence[PIL.Image.Image], texts: Sequence[str]) -> np.ndarray:
        if not images or not texts:
            return np.zeros((len(images), len(texts)))
        cosines = self.image_vectors(images) @ self.text_vectors(texts).T
        return cosines * self._model.logit_scale.exp().item() + self._model.logit_bias.item()

    @torch.inference_mode()
    def text_vectors(self, texts: Sequence[str]) -> np.ndarray:
        if len(self._texts) > MAX_REMEMBERED_TEXTS:
            self._texts.clear()
        new = [text for text in dict.fromkeys(texts) if text not in self._texts]
        # It was trained on texts padded to full length, and reads its result from the last position.
        length = self._model.config.text_config.max_position_embeddings
        for batch in batched(new, BATCH):
            tokens = self._processor.tokenizer(
                batch, padding="max_length", truncation=True, max_length=length, return_tensors="pt"
            )
            pooled = self._model.text_model(input_ids=tokens.input_ids.to(self._model.device)).pooler_output
            self._texts.update(zip(batch, _unit(pooled), strict=True))
        return np.stack([self._texts[text] for text in texts])

    @torch.inference_mode()
    def patch_vectors(self, pixels: PIL.Image.Image) -> np.ndarray:
        """Return rows by columns of unit vectors: the image's vector, had the pooling seen that patch alone."""
        vision = self._model.vision_model
        patches = vision(pixel_values=self._prepared([pixels])).last_hidden_state[0]
        attention, head = vision.head.attention, vision.head
        pooled = attention.out_proj(
            linear(patches, attention.in_proj_weight.chunk(3)[2], attention.in_proj_bias.chunk(3)[2])
        )
        side = round(len(patches) ** 0.5)
        return _unit(pooled + head.mlp(head.layernorm(pooled))).reshape(side, side, -1)

    @torch.inference_mode()
    def image_vectors(self, images: Sequence[PIL.Image.Image]) -> np.ndarray:
        outputs = (self._model.vision_model(pixel_values=self._prepared(batch)) for batch in batched(images, BATCH))
        return _unit(torch.cat([output.pooler_output for output in outputs]))

    def _prepared(self, images: Sequence[PIL.Image.Image]) -> torch.Tensor:
        values = self._processor.image_processor(list(images), return_tensors="pt").pixel_values
        return values.to(self._model.device, self._model.dtype)


def _unit(vectors: torch.Tensor) -> np.ndarray:
    return normalize(vectors.float(), dim=-1).cpu().numpy()
