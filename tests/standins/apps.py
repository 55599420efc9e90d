import os
import signal
import sys
from datetime import timedelta
from functools import partial

from django.apps import AppConfig
from django.conf import settings


class StandIns(AppConfig):
    name = "tests.standins"

    def ready(self):
        if "worker" not in sys.argv:
            return
        from annotation.jobs import claims, working
        from tests.planted import adapters_for
        from workers.adapters.vlm import open_model
        from workers.handlers import HANDLERS
        from workers.handlers.runs import run_handlers

        claims.LEASE_DURATION, working.HEARTBEAT_SECONDS, working.SWEEP_SECONDS = timedelta(seconds=3), 0.3, 0.3
        handlers = run_handlers(adapters_for(open_model))
        HANDLERS.update({name: partial(_unless_doomed, handler) for name, handler in handlers.items()})


def _unless_doomed(handler, claim):
    """A file die-at-STAGE kills the worker once, just before that stage's results commit; die-on-ITEM always does."""
    if any((settings.HOME / f"die-on-{item}").exists() for item in claim.items):
        os.kill(os.getpid(), signal.SIGKILL)
    if (doom := settings.HOME / f"die-at-{claim.stage.name}").exists():
        claim.finishing = lambda *items: (doom.unlink(), os.kill(os.getpid(), signal.SIGKILL))
    handler(claim)
