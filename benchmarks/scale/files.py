"""Made-up files to import, in the layouts and sizes of real benchmarks."""

import json
import random
from pathlib import Path

import PIL.Image

from benchmarks.scale.words import Dice

SAMPLES_PER_PHOTO = 5
VQA_QUESTIONS, CONCEPTS = 214_354, 70_098
PREFIXES = ("How many people are", "What is the person", *(f"What kind of thing {n} is" for n in range(63)))


def make_photos(originals: Path | None, folder: Path, count: int) -> list[str]:
    """Crop different JPEGs of COCO's size from a folder of photos, or else from blurred noise."""
    folder.mkdir()
    sources: list[PIL.Image.Image]
    sources = [PIL.Image.open(path) for path in sorted(originals.glob("*.jpg"))[:50]] if originals else []
    sources = sources or [PIL.Image.frombytes("RGB", (180, 140), random.Random(0).randbytes(180 * 140 * 3))]
    sources = [each.convert("RGB").resize((720, 560)) for each in sources]
    names = [f"COCO_val2014_{number:012}.jpg" for number in range(count)]
    for number, name in enumerate(names):
        turn, source = divmod(number, len(sources))
        top, left = divmod(turn, 80)
        sources[source].crop((left, top, left + 640, top + 480)).save(folder / name, quality=95)
    return names


def make_samples(path: Path, photos: list[str], count: int, triplets: int) -> None:
    dice = Dice()
    with path.open("w") as file:
        for number in range(count):
            image, should_know = photos[number % len(photos)], [each._asdict() for each in dice.triplets(triplets)]
            sample = {"id": number, "image": f"val2014/{image}", "question": f"What is at {number}?"}
            print(json.dumps({**sample, "answers": ["cup"], "should_know": should_know}), file=file)


def make_vqa(questions: Path, annotations: Path, photos: int) -> None:
    with questions.open("w") as asked, annotations.open("w") as answered:
        asked.write('{"data_subtype": "val2014", "questions": [')
        answered.write('{"data_subtype": "val2014", "annotations": [')
        for number in range(VQA_QUESTIONS):
            ids, prefix = {"image_id": number % photos, "question_id": number}, PREFIXES[number % len(PREFIXES)]
            answers = [
                {"answer": f"word {number % (n + 1)}", "answer_confidence": "yes", "answer_id": n} for n in range(10)
            ]
            annotation = {"question_type": prefix.lower(), "multiple_choice_answer": "word 0", "answer_type": "other"}
            ending = ", " if number < VQA_QUESTIONS - 1 else "]}"
            asked.write(json.dumps({**ids, "question": f"{prefix} here?"}) + ending)
            answered.write(json.dumps({**ids, **annotation, "answers": answers}) + ending)


def make_dictionary(path: Path) -> None:
    labels = {f"concept {number}": number + 1 for number in range(CONCEPTS)}
    path.write_text(json.dumps({"label_to_idx": labels, "object_count": labels}))
