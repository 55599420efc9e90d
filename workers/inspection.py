"""What a model worker can tell `diavlo doctor` about its machine."""

from collections.abc import Sequence
from pathlib import Path

import huggingface_hub
import torch

from annotation.jobs.checkup import Finding
from workers.adapters.hardware import best_device, best_precision


def inspect_machine(models: Sequence[str]) -> list[Finding]:
    return [_device(), *map(_model, models)]


def _device() -> Finding:
    try:
        device = best_device()
        torch.ones(1, device=device).sum().item()
    except (RuntimeError, AssertionError) as error:
        remedy = "Unset DIAVLO_DEVICE, or install the driver and a torch that is built for the device."
        return Finding("Device", f"cannot be used: {str(error).splitlines()[0]}", remedy)
    name = f" ({torch.cuda.get_device_name(device)})" if device.type == "cuda" else ""
    return Finding("Device", f"{device}{name}, in {best_precision(device)}")


def _model(name: str) -> Finding:
    if (Path(name) / "config.json").is_file():
        return Finding(name, "is a folder with a model")
    try:
        if isinstance(cached := huggingface_hub.try_to_load_from_cache(name, "config.json"), str) and any(
            path.suffix in (".safetensors", ".bin") for path in Path(cached).parent.iterdir()
        ):
            return Finding(name, "is downloaded")
        huggingface_hub.get_hf_file_metadata(huggingface_hub.hf_hub_url(name, "config.json"))
    except Exception as error:
        remedy = "Check the name and HF_TOKEN. If this machine is offline, use `diavlo fetch_models` on another."
        return Finding(name, f"cannot be fetched ({type(error).__name__})", remedy)
    return Finding(name, "will be downloaded when first needed")
