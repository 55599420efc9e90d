"""The Celery app. The apps send tasks by name through it; only a worker imports the tasks."""

import sys

from celery import Celery

# Celery puts the current folder first on the path, where a user's own statistics.py would be run in place of Python's.
_path = sys.path.copy()
app = Celery("diavlo", include=["workers.tasks"])
sys.path[:] = _path
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()
