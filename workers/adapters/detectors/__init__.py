"""Finding things in an image by name."""

from annotation.jobs.profiles import Profile
from annotation.proposing.protocols import Detector
from workers.adapters.checkpoints import loading
from workers.shelf import loaded


def detector_for(profile: Profile) -> Detector:
    return loaded(_load, profile.detector, profile.image_text)


def _load(name: str, image_text: str) -> Detector:
    from transformers import AutoConfig

    from workers.adapters.detectors.compact import CompactDetector
    from workers.adapters.detectors.detr import Detr
    from workers.adapters.detectors.owl import OwlDetector
    from workers.adapters.image_text import Siglip

    with loading(name):
        architecture = AutoConfig.from_pretrained(name).model_type
    return OwlDetector(name) if architecture == "owlv2" else CompactDetector(Detr(name), loaded(Siglip, image_text))
