from collections.abc import Sequence

import numpy as np
from sentence_transformers import SentenceTransformer

from workers.adapters.checkpoints import loading, revision_of
from workers.adapters.hardware import best_device
from workers.shelf import loaded


def embedder_named(name: str) -> "SentenceEmbedder":
    return loaded(SentenceEmbedder, name)


class SentenceEmbedder:
    def __init__(self, name: str) -> None:
        self.name, self.revision = name, revision_of(name)
        with loading(name):
            self._model = SentenceTransformer(name, device=str(best_device()), model_kwargs={"dtype": "float32"})

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """Return one unit vector per text."""
        return self._model.encode(list(texts), normalize_embeddings=True, show_progress_bar=False, batch_size=64)
