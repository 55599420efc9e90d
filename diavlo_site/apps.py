from django.apps import AppConfig


class SiteConfig(AppConfig):
    name = "diavlo_site"

    def ready(self) -> None:
        from diavlo_site import celery  # noqa: F401
