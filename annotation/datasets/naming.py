from django.core.management import CommandError

from annotation.datasets.models import Dataset


def dataset_named(name: str) -> Dataset:
    """Find the dataset that a command line names."""
    if dataset := Dataset.objects.filter(name=name).first():
        return dataset
    known = ", ".join(Dataset.objects.values_list("name", flat=True)[:20])
    hint = f"The datasets are: {known}." if known else "Make one with `diavlo import_samples`."
    raise CommandError(f"There is no dataset named {name!r}. {hint}")
