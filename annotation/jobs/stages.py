from dataclasses import dataclass

MODEL_QUEUE = "model"
STATISTICS_QUEUE = "statistics"
QUEUES = (MODEL_QUEUE, STATISTICS_QUEUE)

WHOLE_JOB = 0
"""The item of a stage that runs once for its job."""


@dataclass(frozen=True)
class Stage:
    """One kind of step. Workers find its handler by `name`."""

    name: str
    title: str
    queue: str = MODEL_QUEUE
    phase: int = 0
    """No step starts while one of an earlier phase is open."""
    after: str = ""
    """The stage that each item must finish first."""
    batch: int = 1
    """How many items one worker claims together."""
    essential: bool = False
    """If one of its steps fails, so does the job."""
