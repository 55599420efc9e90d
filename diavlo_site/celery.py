"""The Celery app. The apps send tasks by name through it; only a worker imports the tasks."""

from celery import Celery

app = Celery("diavlo", include=["workers.tasks"])
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()
