from collections.abc import Sequence

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from annotation.jobs.errors import JobError
from workers.adapters.checkpoints import loading, revision_of
from workers.adapters.hardware import best_device

_BATCH = 32
_MAX_TOKENS = 512


class EntailmentModel:
    def __init__(self, name: str) -> None:
        self.name, self.revision = name, revision_of(name)
        with loading(name):
            self._tokenizer = AutoTokenizer.from_pretrained(name)
            model = AutoModelForSequenceClassification.from_pretrained(name, dtype=torch.float32)
            self._model = model.to(best_device()).eval()
        labels = {label.lower(): index for index, label in model.config.id2label.items()}
        if "contradiction" not in labels:
            raise JobError(f"The model {name} cannot find contradictions: its labels are {', '.join(labels)}.")
        self._label = labels["contradiction"]

    @torch.inference_mode()
    def contradiction(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """Return, for each (premise, hypothesis), the probability that the premise contradicts the hypothesis."""
        distinct = sorted(set(pairs), key=lambda pair: (len(pair[0]) + len(pair[1]), pair))
        probabilities: list[float] = []
        for start in range(0, len(distinct), _BATCH):
            premises, hypotheses = map(list, zip(*distinct[start : start + _BATCH], strict=True))
            inputs = self._tokenizer(
                premises,
                hypotheses,
                padding=True,
                truncation=True,
                max_length=_MAX_TOKENS,
                # A label may hold "</s>", which BART would take for the end of the input.
                split_special_tokens=True,
                return_tensors="pt",
            )
            logits = self._model(**inputs.to(self._model.device)).logits
            probabilities += logits.softmax(dim=-1)[:, self._label].tolist()
        by_pair = dict(zip(distinct, probabilities, strict=True))
        return [by_pair[pair] for pair in pairs]
