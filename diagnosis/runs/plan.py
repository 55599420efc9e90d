"""The stages of a run, in order."""

from collections.abc import Sequence
from dataclasses import replace

from annotation.jobs.stages import STATISTICS_QUEUE, WHOLE_JOB, Stage
from diagnosis.runs.options import RunOptions

PREPARE = Stage("prepare", "Loading the model", essential=True)
EXPLAIN = Stage("explain", "Answers and reasons", phase=1, batch=16)
LABEL = Stage("label", "Behaviour labels", phase=1, after=EXPLAIN.name, batch=64)
SUMMARISE = Stage("summarise", "Statistics", queue=STATISTICS_QUEUE, phase=2, essential=True)
LOCATE = Stage("locate", "Locating concepts", phase=2, after=LABEL.name, batch=8)
OCCLUDE = Stage("occlude", "Occluded images", phase=2, after=LOCATE.name, batch=4)
ESTIMATE = Stage("estimate", "Effects", queue=STATISTICS_QUEUE, phase=2, after=OCCLUDE.name, batch=16)
CONFIRM = Stage("confirm", "Audit", phase=2, after=ESTIMATE.name, batch=4)

RELABEL = Stage("relabel", "Relabelling", essential=True)


def experiment_stages(options: RunOptions) -> list[Stage]:
    if options.labels_only:
        return []
    if options.recorded:
        return [replace(ESTIMATE, after=LABEL.name)]
    return [LOCATE, OCCLUDE, ESTIMATE, *([CONFIRM] if options.audit else [])]


def is_last(stage: Stage, options: RunOptions) -> bool:
    return stage.name == [LABEL, *experiment_stages(options)][-1].name


def steps_of(options: RunOptions, result_ids: Sequence[int]) -> dict[Stage, Sequence[int]]:
    labelling = [replace(LABEL, after="")] if options.recorded else [EXPLAIN, LABEL]
    return {
        **({} if options.recorded else {PREPARE: [WHOLE_JOB]}),
        **dict.fromkeys([*labelling, *experiment_stages(options)], result_ids),
        # Of the stages in one phase the last goes first, so the labels' statistics do not wait for the effects.
        SUMMARISE: [WHOLE_JOB],
    }
