"""A dataset with all that can rest on one, made of random words and numbers."""

from dataclasses import asdict

import PIL.Image
from django.db import transaction

from annotation.accounts.credentials import invite
from annotation.accounts.models import User
from annotation.datasets.images import store_image
from annotation.datasets.models import Dataset, Sample
from annotation.graphs.models import Candidate, GraphVersion, ShouldKnow
from annotation.jobs.batching import batched
from annotation.proposing.launching import start_proposing
from annotation.review.models import Mending
from annotation.transfer.models import Upload
from annotation.transfer.options import Options
from benchmarks.scale.causal import make_causal_graphs
from benchmarks.scale.runs import finish, make_run
from benchmarks.scale.studies import make_rating_study, make_study
from benchmarks.scale.words import SIZE, Dice
from diagnosis.inference.models import PromptSet
from diagnosis.reports.models import Note, Tag


def synthetic_dataset(samples: int, *, triplets: int = 10, mark: str = "") -> Dataset:
    """Make it, unless it is there. Each sample has so many SKs, and as many candidates."""
    dice = Dice(mark)
    name = dice.text(f"synthetic-{samples}")
    if not Dataset.objects.filter(name=name).exists():
        with transaction.atomic():
            dataset = make_samples(name, samples, triplets, dice)
            make_study(dataset, dice)
            runs = [make_run(dataset, model, skill, dice) for model, skill in (("small", 0.45), ("large", 0.55))]
            results = runs[0].results.only("pk")[: samples // 2 + 1]
            Tag.objects.bulk_create(Tag(result=each, name=dice.text(f"t{each.pk % 9}")[:40]) for each in results)
            Note.objects.bulk_create(Note(result=each, text=dice.text("Odd"), author=admin()) for each in results)
            make_causal_graphs(dataset, runs[0].model, dice)
            make_rating_study(dataset, dice)
            _make_the_rest(dataset, dice)
    return Dataset.objects.get(name=name)


def admin() -> User:
    return User.objects.get_or_create(username="benchmark", role=User.Role.ADMIN)[0]


def make_samples(name: str, count: int, triplets: int, dice: Dice) -> Dataset:
    dataset = Dataset.objects.create(name=name, description=dice.text("Synthetic"))
    images = [store_image(_photo(dice)) for _ in range(min(count, 4 + count // 500))]
    common = {"dataset": dataset, "kind": "short", "answers": [dice.text("yes")]}
    common |= {"image_name": dice.text("photo.png"), "credit": dice.text("Nobody")}
    GraphVersion.objects.create(dataset=dataset, number=1, note=dice.text("Synthetic"))
    source = dice.text("graphs.json")
    for numbers in batched(range(count)):
        samples = Sample.objects.bulk_create(
            Sample(
                image=images[number % len(images)],
                key=dice.text(str(number)),
                question=dice.text(f"Is there a {dice.words(1)[0]}?"),
                category=dice.text(f"group {number % 12}"),
                **common,
            )
            for number in numbers
        )
        ShouldKnow.objects.bulk_create(
            ShouldKnow(sample=sample, source=source, added_in=1, origin="imported", **triplet._asdict())
            for sample in samples
            for triplet in dice.triplets(triplets)
        )
        Candidate.objects.bulk_create(
            Candidate(sample=sample, source=source, **triplet._asdict())
            for sample in samples
            for triplet in dice.triplets(triplets)
        )
    return dataset


def _photo(dice: Dice) -> PIL.Image.Image:
    """Noise, so that the file is as large as a photo's."""
    return PIL.Image.frombytes("RGB", (64, 48), dice.randbytes(64 * 48 * 3)).resize(SIZE)


def _make_the_rest(dataset: Dataset, dice: Dice) -> None:
    """One row for each page that has none yet."""
    User.objects.create(username=f"researcher-{dataset.pk}")
    invite(role=User.Role.RESEARCHER, by=admin())
    PromptSet.objects.create(name=f"prompts-{dataset.pk}", texts={"rationale": dice.text("Why?")})
    Mending.objects.create(dataset=dataset, old=dice.text("tabel"), new=dice.text("table"), reviewer=admin())
    finish(start_proposing(dataset=dataset, profile="compact", replace=True).job)
    Upload.objects.create(
        kind=Upload.Kind.SAMPLES,
        dataset_name=dataset.name,
        dataset=dataset,
        files=[dice.text("samples.jsonl")],
        options=asdict(Options()),
        preview=True,
        state=Upload.State.DISCARDED,
    )
