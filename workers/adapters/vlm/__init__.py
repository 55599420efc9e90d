"""The model under test: a local transformers model or an OpenAI-compatible endpoint."""

from dataclasses import replace

from diagnosis.inference.protocols import ModelChoice, VisionLanguageModel

_open: list[VisionLanguageModel] = []


def open_model(choice: ModelChoice) -> VisionLanguageModel:
    """Keep one model between steps, and unload it before loading another."""
    if not choice.endpoint:
        choice = _pinned(choice)
    if not _open or _open[0].choice != choice:
        close_model()
        _open.append(_load(choice))
    return _open[0]


def close_model() -> None:
    _open.clear()


def _pinned(choice: ModelChoice) -> ModelChoice:
    from workers.adapters.checkpoints import revision_of
    from workers.adapters.hardware import best_device, best_precision

    return replace(
        choice,
        precision=choice.precision or best_precision(best_device()),
        revision=choice.revision or revision_of(choice.name),
    )


def _load(choice: ModelChoice) -> VisionLanguageModel:
    if choice.endpoint:
        from workers.adapters.vlm.endpoint import EndpointModel

        return EndpointModel(choice)
    from workers.adapters.vlm.local import LocalModel

    return LocalModel(choice)
