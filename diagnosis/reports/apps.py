from typing import Any

from django.apps import AppConfig


class ReportsConfig(AppConfig):
    name = "diagnosis.reports"

    def ready(self) -> None:
        from annotation.graphs.versions import should_knows_changed

        # After the runs' own receiver, which raises the round that `digesting` checks before it stores anything.
        should_knows_changed.connect(_forget_digests)


def _forget_digests(**signal: Any) -> None:
    from diagnosis.reports.digesting import forget_digests

    forget_digests(signal["dataset"], signal["sample_ids"])
