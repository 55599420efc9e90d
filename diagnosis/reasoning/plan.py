"""The stages of a build and of an evaluation. Each is a phase of its own, so that a worker loads its models once."""

from annotation.jobs.stages import Stage

PREPARE_BUILD = Stage("build-prepare", "Loading the model", essential=True)
FILTER = Stage("build-filter", "Sorting the questions", phase=1, batch=32)
DRAFT = Stage("build-draft", "Drafting graphs", phase=2, after=FILTER.name, batch=16)
GROUND = Stage("build-ground", "Checking against the photos", phase=3, after=DRAFT.name, batch=8)
PRUNE = Stage("build-prune", "Pruning", phase=4, after=GROUND.name, batch=4)
BUILDING = (PREPARE_BUILD, FILTER, DRAFT, GROUND, PRUNE)

PREPARE_EVALUATION = Stage("evaluation-prepare", "Loading the model", essential=True)
REASON = Stage("evaluation-reason", "Reasonings and answers", phase=1, batch=8)
MEASURE = Stage("evaluation-measure", "Attribution and overlap", phase=2, after=REASON.name, batch=32)
JUDGE = Stage("evaluation-judge", "Judging", phase=3, after=MEASURE.name, batch=4)
EVALUATING = (PREPARE_EVALUATION, REASON, MEASURE, JUDGE)
