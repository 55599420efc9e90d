from django.apps import AppConfig


class TransferConfig(AppConfig):
    name = "annotation.transfer"

    def ready(self) -> None:
        from annotation.datasets.removal import dataset_deleted
        from annotation.transfer.workspaces import on_dataset_deleted

        dataset_deleted.connect(on_dataset_deleted)
