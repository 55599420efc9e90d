"""Embedding each text once."""

from collections.abc import Iterable

import numpy as np

from annotation.jobs.batching import batched
from annotation.proposing.protocols import Embedder
from diagnosis.inference.keys import digest_of
from diagnosis.inference.models import StoredEmbedding


def stored_embeddings(texts: Iterable[str], *, revision: str) -> dict[str, np.ndarray]:
    keys = {digest_of(revision, text): text for text in texts}
    return {
        keys[key]: np.frombuffer(vector, np.float32)
        for batch in batched(keys)
        for key, vector in StoredEmbedding.objects.filter(key__in=batch).values_list("key", "vector")
    }


def embeddings_of(texts: Iterable[str], embedder: Embedder) -> dict[str, np.ndarray]:
    wanted, revision = set(texts), embedder.revision
    vectors = stored_embeddings(wanted, revision=revision)
    if new := sorted(wanted - vectors.keys()):
        vectors.update(zip(new, embedder.embed(new).astype(np.float32), strict=True))
        rows = [StoredEmbedding(key=digest_of(revision, text), vector=vectors[text].tobytes()) for text in new]
        # In key order, so that two workers with the same texts cannot deadlock.
        StoredEmbedding.objects.bulk_create(sorted(rows, key=str), ignore_conflicts=True, batch_size=400)
    return vectors
