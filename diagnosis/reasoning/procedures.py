"""Builds and evaluations, as pages, the API and commands tell them apart."""

from collections.abc import Callable
from typing import NamedTuple

from diagnosis.reasoning.launching import Launch, launch_build, launch_evaluation
from diagnosis.reasoning.models import Build, Evaluation
from diagnosis.reasoning.options import BuildOptions, EvaluationOptions, ModelOptions


class Procedure(NamedTuple):
    model: type[Build] | type[Evaluation]
    options: type[ModelOptions]
    launch: Callable[..., Launch]


BUILD = Procedure(Build, BuildOptions, launch_build)
EVALUATION = Procedure(Evaluation, EvaluationOptions, launch_evaluation)
