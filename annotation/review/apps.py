from django.apps import AppConfig


class ReviewConfig(AppConfig):
    name = "annotation.review"

    def ready(self) -> None:
        from annotation.graphs.staging import should_knows_overruled
        from annotation.review import deciding, settling
        from annotation.studies.signals import verified_triplets_wanted, work_changed

        work_changed.connect(settling.on_work_changed)
        verified_triplets_wanted.connect(settling.verified_triplets)
        should_knows_overruled.connect(deciding.on_overruled)
