from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError

from annotation.formats.faults import BadInput, BadValue, Fault
from annotation.formats.folders import Folder, Located, locate
from annotation.formats.jsonlines import read_json_lines
from annotation.formats.samples import SampleRecord, read_own_sample, settle_kind
from annotation.transfer.photos import check_photos, store_photos
from annotation.transfer.plans import plan_samples
from annotation.transfer.publishing import Overtaken, publish, stage
from annotation.transfer.workspaces import temporary_workspace


class Command(BaseCommand):
    help = "Bring questions and their photos into a dataset."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("dataset")
        parser.add_argument("files", nargs="+", type=Path, metavar="file")
        parser.add_argument("--images", type=Path, metavar="DIR", help="where the photos are (default: by the file)")
        parser.add_argument("--replace", action="store_true", help="let the files win over what the dataset holds")

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            self._import(options["dataset"], options["files"], options["images"], options["replace"])
        except (BadInput, Overtaken) as error:
            raise CommandError(f"Nothing was stored.\n{error}") from None

    def _import(self, name: str, files: list[Path], images: Path | None, replace: bool) -> None:
        faults: list[Fault] = []
        records: dict[str, SampleRecord] = {}
        located: dict[str, Located] = {}
        for file in files:
            folder = Folder(Path(images or file.parent))
            for sample in map(read_own_sample, read_json_lines(file, faults)):
                settle_kind(sample)
                if records.setdefault(sample.key, sample) is not sample:
                    faults.append(Fault(sample.place, f"The id {sample.key!r} is used twice."))
                if isinstance(sample.image, tuple) and sample.image:
                    sample.image_name = sample.image_name or sample.image[0]
                    try:
                        found = locate(sample.image, [folder])
                        sample.image = (str(folder.root / found.path),)
                        located[sample.image[0]] = found
                    except BadValue as error:
                        sample.image = ()
                        sample.problems.append(f"The image {error}.")
        with temporary_workspace() as workspace:
            photos = dict(zip(located, check_photos([each.read for each in located.values()], workspace), strict=True))
            plan = plan_samples(name, list(records.values()), photos, replace=replace)
            if faults + plan.faults:
                raise BadInput(faults + plan.faults)
            list(store_photos(plan.images, workspace))
            list(stage(plan, workspace))
            publish(plan, workspace, note=f"Imported {', '.join(file.name for file in files)}")
        self.stdout.write(f"{name}: {len(plan.new)} new samples, {plan.counts['unchanged']} unchanged.")
