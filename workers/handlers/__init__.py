"""Each stage's handler, by the stage's name. A handler passes adapters to an app's service, and holds no rules."""

from annotation.jobs.working import Handler
from workers.handlers import checkup, proposing, reasoning, runs, transfer

HANDLERS: dict[str, Handler] = {
    **checkup.HANDLERS,
    **transfer.HANDLERS,
    **proposing.HANDLERS,
    **runs.HANDLERS,
    **reasoning.HANDLERS,
}
