from django.apps import AppConfig


class ReasoningConfig(AppConfig):
    name = "diagnosis.reasoning"

    def ready(self) -> None:
        from annotation.graphs.causal.storing import graphs_purged
        from diagnosis.reasoning.removing import forget_purged_graphs

        graphs_purged.connect(forget_purged_graphs)
