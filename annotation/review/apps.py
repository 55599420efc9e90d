from django.apps import AppConfig


class ReviewConfig(AppConfig):
    name = "annotation.review"

    def ready(self) -> None:
        from annotation.review import settling
        from annotation.studies.signals import verified_triplets_wanted, work_changed

        work_changed.connect(settling.on_work_changed)
        verified_triplets_wanted.connect(settling.verified_triplets)
