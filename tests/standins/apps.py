import os
import signal
import sys
from functools import partial

from django.apps import AppConfig
from django.conf import settings
from django.db.models.functions import Now


class StandIns(AppConfig):
    name = "tests.standins"

    def ready(self):
        if "worker" not in sys.argv:
            return
        from tests.planted import adapters_for
        from workers.adapters.vlm import open_model
        from workers.handlers import HANDLERS
        from workers.handlers.runs import run_handlers

        handlers = run_handlers(adapters_for(open_model))
        HANDLERS.update({name: partial(_unless_doomed, handler) for name, handler in handlers.items()})


def _unless_doomed(handler, claim):
    """A file die-at-STAGE kills the worker once, just before that stage's results commit; die-on-ITEM always does."""
    if any((settings.HOME / f"die-on-{item}").exists() for item in claim.items):
        _die(claim)
    if (doom := settings.HOME / f"die-at-{claim.stage.name}").exists():
        claim.finishing = lambda *items: (doom.unlink(), _die(claim))
    handler(claim)


def _die(claim):
    """With its lease at an end, which spares the test the wait."""
    claim.renew = lambda: None
    claim.job.steps.filter(lease=claim.lease).update(leased_until=Now())
    os.kill(os.getpid(), signal.SIGKILL)
