"""Short names for exact checkpoints."""

PRESETS = {
    "smolvlm-256m": "HuggingFaceTB/SmolVLM-256M-Instruct",
    "smolvlm-500m": "HuggingFaceTB/SmolVLM-500M-Instruct",
    "qwen2.5-vl-7b": "Qwen/Qwen2.5-VL-7B-Instruct",
    "llava-1.6-mistral-7b": "llava-hf/llava-v1.6-mistral-7b-hf",
    "llava-1.6-vicuna-7b": "llava-hf/llava-v1.6-vicuna-7b-hf",
    "llava-1.5-7b": "llava-hf/llava-1.5-7b-hf",
    "internvl3-8b": "OpenGVLab/InternVL3-8B-hf",
}

_IN_OTHER_FORMATS = {"internvl2-8b", "opengvlab/internvl2-8b", "sharegpt4v", "sharegpt4v-7b", "lin-chen/sharegpt4v-7b"}


def checkpoint_named(name: str) -> str:
    """Return a preset's checkpoint, or else the name itself. A relative never stands in for a model."""
    if name.lower() in _IN_OTHER_FORMATS:
        raise ValueError(
            f"{name} was not published in transformers' own format. Serve it at an endpoint, or convert it and name "
            "the folder: docs/models.md says how."
        )
    return PRESETS.get(name.lower(), name)
