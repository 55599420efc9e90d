"""A run's exhibits, in the order in which its page and its report show them."""

from diagnosis.reports.exhibits import Exhibit
from diagnosis.reports.findings import behaviour, concepts, coverage
from diagnosis.reports.frames import Frame, Link


def sections(frame: Frame, link: Link) -> dict[str, list[Exhibit]]:
    """Of several exhibits that are empty for one reason, the first speaks for all."""
    uses = concepts.uses(frame, link)
    audit = [concepts.verdicts(frame, link), uses["ignored"]] if frame.run.options.audit else []
    makers = (behaviour.shares, behaviour.similarities, behaviour.scores, behaviour.dependence, behaviour.by_category)
    found = {
        "How it behaves": [make(frame, link) for make in (*makers, concepts.patterns)],
        "What it leans on": [
            *(uses["used"], uses["unexpected"], uses["idle"]),
            *(concepts.missed(frame, link), *audit, concepts.spread(frame, link)),
        ],
        "What was collected": [make(frame, link) for make in (coverage.really_knows, coverage.routes, coverage.gaps)],
    }
    reasons: dict[str, Exhibit] = {}
    return {
        title: shown
        for title, exhibits in found.items()
        if (shown := [each for each in exhibits if each.rows or reasons.setdefault(each.empty, each) is each])
    }
