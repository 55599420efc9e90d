"""Setting the demo up, or finding what an earlier start left."""

import io
import secrets
from importlib.resources import files
from pathlib import Path

from django.conf import settings
from django.core.management import CommandError, call_command

from annotation.accounts.models import User
from annotation.datasets.models import Dataset
from annotation.studies.designing import create_study
from annotation.studies.models import Study
from diavlo_site.home import private_file

DATASET = "demo"
DESCRIPTION = "Public-domain and CC0 photos from scikit-image. The SHOULD-KNOWs and candidates are model-labelled."
ADMIN = "admin"
CURATED_SAMPLES = 5
"""The first in the file. The rest are left for participants."""


def demo_dataset() -> Dataset:
    existing = Dataset.objects.filter(name=DATASET).first()
    if existing and existing.description != DESCRIPTION:
        raise CommandError(f"You have a dataset of your own named {DATASET!r}. Give the demo another DIAVLO_HOME.")
    dataset = existing or Dataset.objects.create(name=DATASET, description=DESCRIPTION)
    if not dataset.samples.exists():
        samples, photos = Path(__file__).with_name("samples.jsonl"), files("skimage") / "data"
        call_command("import_samples", DATASET, str(samples), images=Path(str(photos)), stdout=io.StringIO())
    return dataset


def demo_study(dataset: Dataset) -> Study:
    return Study.objects.filter(dataset=dataset).order_by("pk").first() or create_study(dataset=dataset)


def admin_password() -> str | None:
    """Return the password that the demo made, or None if the account is not the demo's or has a new one."""
    path = settings.HOME / "demo_password"
    admin = User.objects.filter(username=ADMIN).first()
    if admin is None:
        private_file(path).write_text(secrets.token_urlsafe(12))
        admin = User.objects.create_user(ADMIN, password=path.read_text(), role=User.Role.ADMIN)
    return path.read_text() if path.exists() and admin.check_password(path.read_text()) else None
