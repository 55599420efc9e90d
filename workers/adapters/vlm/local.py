"""Any transformers image-text-to-text model."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import torch
import transformers

from annotation.jobs.errors import JobError
from diagnosis.inference.keys import digest_of
from diagnosis.inference.protocols import Check, ModelChoice, Refusal, Reply, Request
from workers.adapters.checkpoints import loading, revision_of
from workers.adapters.hardware import best_device, free_memory
from workers.adapters.vlm.choosing import Chooser, Vocabulary
from workers.adapters.vlm.prompting import Prompter
from workers.adapters.vlm.sharing import SharingDecoder
from workers.adapters.vlm.stock import StockDecoder
from workers.memory import reuse_freed_memory

logger = logging.getLogger(__name__)


class LocalModel:
    gives_probabilities = True

    def __init__(self, choice: ModelChoice) -> None:
        self.choice = choice
        free_memory()
        model, processor = load_checkpoint(choice)
        self.device = str(model.device)
        self.preprocessing = digest_of(
            transformers.__version__, processor.image_processor.to_json_string(), processor.chat_template
        )
        self.vocabulary = Vocabulary(model, processor.tokenizer)
        self.follows_shapes = processor.tokenizer.is_fast
        decoder = SharingDecoder if SharingDecoder.knows(model) else StockDecoder
        self.decoder: SharingDecoder | StockDecoder = decoder(model, Prompter(model, processor))
        self.batch_size = self.decoder.batch_size
        reuse_freed_memory()

    def reply(self, requests: Sequence[Request], check: Check) -> Iterator[tuple[int, Reply | Refusal]]:
        waiting = dict(enumerate(requests))
        while waiting:
            batch = {Chooser(waiting[index], self.vocabulary): index for index in list(waiting)[: self.batch_size]}
            try:
                for chooser in self.decoder.decode(list(batch), check):
                    del waiting[batch[chooser]]
                    yield batch[chooser], chooser.outcome()
                continue
            except RuntimeError as error:
                # MPS has no class for it.
                if not isinstance(error, torch.OutOfMemoryError) and "out of memory" not in str(error):
                    raise
            # The traceback holds the tensors, so memory is freed outside that block.
            self.decoder.forget()
            free_memory()
            if len(batch) > 1:
                self.batch_size = len(batch) // 2
                logger.warning("Out of memory; the batch is now %d.", self.batch_size)
            elif (index := next(iter(batch.values()))) in waiting:
                del waiting[index]
                yield index, Refusal("The device ran out of memory on this image alone. Try a lower image size.")


def load_checkpoint(choice: ModelChoice) -> tuple[Any, Any]:
    """Return the model and its processor."""
    source: dict[str, Any] = {"trust_remote_code": choice.remote_code}
    if not Path(choice.name).is_dir():
        source["revision"] = choice.revision
    elif revision_of(choice.name) != choice.revision:
        raise JobError(f"The files in {choice.name} have changed since this run began. Start a new run.")
    device = best_device()
    # "auto" spreads a model over the visible GPUs; a numbered device keeps it on one.
    placement = "auto" if device == torch.device("cuda") else device
    with loading(choice.name):
        processor = transformers.AutoProcessor.from_pretrained(choice.name, **source)
        model, report = transformers.AutoModelForImageTextToText.from_pretrained(
            choice.name, dtype=choice.precision, device_map=placement, output_loading_info=True, **source
        )
    if missing := sorted(report["missing_keys"]):
        # transformers would fill them with random numbers.
        raise JobError(f"The model {choice.name} lacks {len(missing)} of its weights, such as {missing[0]}.")
    if not getattr(processor, "chat_template", None) or not hasattr(processor, "image_processor"):
        raise JobError(f"The model {choice.name} cannot converse about images: it has no chat template for them.")
    return model.eval().requires_grad_(False), processor
