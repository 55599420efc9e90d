from django.apps import AppConfig


class RunsConfig(AppConfig):
    name = "diagnosis.runs"

    def ready(self) -> None:
        from annotation.graphs.versions import should_knows_changed
        from diagnosis.runs.relabelling import follow_should_knows

        should_knows_changed.connect(follow_should_knows)
