"""What participants really earn, beside Prolific's rates."""

from statistics import median
from typing import Any

from annotation.studies.models import Participant, Study

HOURLY_RATES = {"GBP": (6, 9), "USD": (8, 12)}
"""Prolific's minimum, and what it advises."""


def hourly_pay(study: Study, minutes: float | None) -> float | None:
    return float(study.reward) * 60 / minutes if minutes and study.reward else None


def pay_summary(study: Study) -> dict[str, Any]:
    """As on Prolific, the real rate comes from the median time. Volunteers stand in until a paid person finishes."""
    finished = study.participants.real().filter(stage=Participant.Stage.FINISHED)
    if (paid := finished.filter(from_prolific=True)).exists():
        finished = paid
    times = [(end - start).total_seconds() / 60 for start, end in finished.values_list("arrived_at", "ended_at") if end]
    minutes = median(times) if times else None
    hourly, minimum = hourly_pay(study, minutes), HOURLY_RATES[study.currency][0]
    return {"minutes": minutes, "hourly": hourly, "minimum": minimum, "too_low": bool(hourly and hourly < minimum)}
