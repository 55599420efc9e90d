"""Time the import commands on made-up benchmarks of real size.

    python -m benchmarks.importing PHOTOS

PHOTOS is a folder with a few JPEG photos of COCO's size. They are cropped into 2,000 different ones.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import PIL.Image

PHOTOS, SAMPLES, TRIPLETS_PER_SAMPLE = 2_000, 10_000, 10
VQA_QUESTIONS, CONCEPTS = 214_354, 70_098
PREFIXES = ("How many people are", "What is the person", *(f"What kind of thing {n} is" for n in range(63)))


def make_photos(originals: list[Path], folder: Path) -> list[str]:
    folder.mkdir()
    sources = [PIL.Image.open(path).convert("RGB").resize((720, 560)) for path in originals[:50]]
    names = [f"COCO_val2014_{number:012}.jpg" for number in range(PHOTOS)]
    for number, name in enumerate(names):
        turn, source = divmod(number, len(sources))
        top, left = divmod(turn, 80)
        sources[source].crop((left, top, left + 640, top + 480)).save(folder / name, quality=95)
    return names


def make_samples(path: Path, photos: list[str], triplets: int) -> None:
    chance = random.Random(0)

    def box() -> list[int]:
        x, y = chance.randrange(400), chance.randrange(300)
        return [x, y, x + chance.randrange(10, 240), y + chance.randrange(10, 180)]

    with path.open("w") as file:
        for number in range(SAMPLES):
            should_know = [
                {"subject": f"cup {n}", "subject_box": box(), "relation": "on", "object": "table", "object_box": box()}
                for n in range(triplets)
            ]
            sample = {"id": number, "image": f"val2014/{photos[number % PHOTOS]}", "question": f"What is at {number}?"}
            print(json.dumps({**sample, "answers": ["cup"], "should_know": should_know}), file=file)


def make_vqa(questions: Path, annotations: Path) -> None:
    with questions.open("w") as asked, annotations.open("w") as answered:
        asked.write('{"data_subtype": "val2014", "questions": [')
        answered.write('{"data_subtype": "val2014", "annotations": [')
        for number in range(VQA_QUESTIONS):
            ids, prefix = {"image_id": number % PHOTOS, "question_id": number}, PREFIXES[number % len(PREFIXES)]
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


def timed(title: str, home: Path, *arguments: object) -> None:
    command = [sys.executable, "-m", "diavlo_site", *map(str, arguments)]
    environment = {**os.environ, "DIAVLO_HOME": str(home), "DATABASE_URL": "", "DIAVLO_S3_BUCKET": ""}
    began = time.monotonic()
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{title}: the command failed.")
    seconds, cpu, megabytes = time.monotonic() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
    print(
        f"{title:<52}{seconds:6.1f} s {cpu:6.1f} s CPU {megabytes:6.0f} MB   load {os.getloadavg()[0]:.1f}", flush=True
    )


def run(originals: list[Path], work: Path) -> None:
    photos = make_photos(originals, work / "val2014")
    plain, curated, vqa = work / "plain.jsonl", work / "curated.jsonl", [work / "questions.json", work / "answers.json"]
    make_samples(plain, photos, 0)
    make_samples(curated, photos, TRIPLETS_PER_SAMPLE)
    make_vqa(*vqa)
    make_dictionary(work / "dictionary.json")
    draw = ["--prefix", PREFIXES[0], "--prefix", PREFIXES[1], "--per-category", 75]
    # A home for each first import, so that none finds its photos stored already.
    timed("10,000 samples over 2,000 photos", work / "plain", "import_samples", "big", plain)
    timed("The same with 100,000 SHOULD-KNOWs", work / "curated", "import_samples", "big", curated)
    timed("That file again", work / "curated", "import_samples", "big", curated)
    timed("Its bundle", work / "curated", "export_samples", "big", "--out", work / "bundle.zip")
    timed("150 of 214,354 VQA questions, with their answers", work / "vqa", "import_samples", "vqa", *vqa, *draw)
    timed("70,098 labels", work / "vqa", "import_vocabulary", work / "dictionary.json")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="work in this empty folder, and leave it")
    arguments = parser.parse_args()
    if not (originals := sorted(arguments.photos.glob("*.jpg"))):
        parser.error(f"{arguments.photos} holds no .jpg file")
    with TemporaryDirectory() as scratch:
        run(originals, arguments.keep or Path(scratch))


if __name__ == "__main__":
    main()
