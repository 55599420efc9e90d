import time
from typing import Any

from django.core.management import BaseCommand

from annotation.jobs.stages import QUEUES
from annotation.jobs.sweeping import SWEEP_SECONDS, sweep


class Command(BaseCommand):
    help = "Keep handing lapsed steps back to the workers."
    requires_system_checks = []

    def handle(self, **options: Any) -> None:
        while True:
            sweep(wake=QUEUES)
            time.sleep(SWEEP_SECONDS)
