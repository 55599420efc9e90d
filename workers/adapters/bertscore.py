from collections.abc import Sequence

import torch

from workers.adapters.checkpoints import revision_of
from workers.adapters.word_vectors import encoder_up_to

_BATCH = 16
_MAX_TOKENS = 512


class BertScorer:
    """BERTScore (Zhang et al., 2020) without idf weights or rescaling, from one layer of a BERT-like encoder."""

    def __init__(self, name: str, layer: int) -> None:
        self.name, self.revision = name, revision_of(name)
        self._tokenizer, self._model = encoder_up_to(name, layer)
        # The metric's authors give RoBERTa a leading space, so that a first word is split like any other.
        self._prefix = " " if self._model.config.model_type == "roberta" else ""

    def f1(self, candidates: Sequence[str], references: Sequence[Sequence[str]]) -> list[float]:
        """Return each candidate's best F1 over its references. An empty text scores 0."""
        if len(candidates) != len(references) or not all(references):
            raise ValueError("Every candidate needs at least one reference.")
        scores = []
        for start in range(0, len(candidates), _BATCH):
            batch = list(zip(candidates[start : start + _BATCH], references[start : start + _BATCH], strict=True))
            tokens = self._embed({text for candidate, texts in batch for text in (candidate, *texts)})
            scores += [max(_f1(tokens[candidate], tokens[text]) for text in texts) for candidate, texts in batch]
        return scores

    @torch.inference_mode()
    def _embed(self, texts: set[str]) -> dict[str, torch.Tensor]:
        """Return a unit vector for each token of each text, with the start and end marks."""
        ordered = sorted(texts, key=lambda text: (len(text), text))
        vectors = []
        for start in range(0, len(ordered), _BATCH):
            inputs = self._tokenizer(
                [(self._prefix + text.strip()).rstrip() for text in ordered[start : start + _BATCH]],
                padding=True,
                truncation=True,
                max_length=_MAX_TOKENS,
                split_special_tokens=True,
                return_tensors="pt",
            ).to(self._model.device)
            states = torch.nn.functional.normalize(self._model(**inputs).last_hidden_state, dim=-1)
            vectors += [row[mask.bool()] for row, mask in zip(states, inputs["attention_mask"], strict=True)]
        return dict(zip(ordered, vectors, strict=True))


def _f1(candidate: torch.Tensor, reference: torch.Tensor) -> float:
    """Each token takes its best cosine in the other text. The two marks can be matched to, but are not averaged."""
    if min(len(candidate), len(reference)) <= 2:
        return 0.0
    cosines = candidate @ reference.T
    precision, recall = cosines[1:-1].amax(dim=1).mean(), cosines[:, 1:-1].amax(dim=0).mean()
    return min(1.0, float(2 * precision * recall / (precision + recall)))
