"""The stages of a run, in order."""

from dataclasses import replace

from annotation.jobs.stages import STATISTICS_QUEUE, Stage
from diagnosis.runs.options import RunOptions

PREPARE = Stage("prepare", "Loading the model", essential=True)
EXPLAIN = Stage("explain", "Answers and reasons", phase=1, batch=16)
LABEL = Stage("label", "Behaviour labels", phase=1, after=EXPLAIN.name, batch=64)
SUMMARISE = Stage("summarise", "Statistics", queue=STATISTICS_QUEUE, phase=2, essential=True)
LOCATE = Stage("locate", "Locating concepts", phase=2, after=LABEL.name, batch=8)
OCCLUDE = Stage("occlude", "Occluded images", phase=2, after=LOCATE.name, batch=4)
ESTIMATE = Stage("estimate", "Effects", queue=STATISTICS_QUEUE, phase=2, after=OCCLUDE.name, batch=16)
# Most samples have nothing to confirm, so a batch of estimates passes in one claim.
CONFIRM = Stage("confirm", "Confirming uses", phase=2, after=ESTIMATE.name, batch=ESTIMATE.batch)

RELABEL = Stage("relabel", "Relabelling", essential=True)


def experiment_stages(options: RunOptions) -> list[Stage]:
    if options.labels_only:
        return []
    if options.recorded:
        return [replace(ESTIMATE, after=LABEL.name)]
    # Audited or not: without it, a large experiment could show only which concepts are not used.
    return [LOCATE, OCCLUDE, ESTIMATE, CONFIRM]


def stages_of(options: RunOptions) -> list[Stage]:
    """An essential stage runs once, and the others for each sample."""
    labelling = [replace(LABEL, after="")] if options.recorded else [PREPARE, EXPLAIN, LABEL]
    # Of the stages in one phase the last goes first, so the labels' statistics do not wait for the effects.
    return [*labelling, *experiment_stages(options), SUMMARISE]
