from annotation.datasets.models import Dataset


def lock_dataset(dataset_id: int) -> None:
    """Take the one lock under which a dataset's places, reviews, graphs and SHOULD-KNOWs change.

    Participants wait for it to hand in, so hold it briefly.
    """
    # NO KEY, so that rows which merely refer to the dataset can still be inserted.
    Dataset.objects.select_for_update(no_key=True).only("pk").get(pk=dataset_id)
