from annotation.jobs.checkup import STAGES, answer_checkup
from annotation.jobs.claims import Claim
from annotation.jobs.stages import MODEL_QUEUE, STATISTICS_QUEUE
from annotation.jobs.working import Handler


def check_model_worker(claim: Claim) -> None:
    from workers.inspection import inspect_machine

    answer_checkup(claim, inspect_machine)


HANDLERS: dict[str, Handler] = {
    STAGES[MODEL_QUEUE].name: check_model_worker,
    STAGES[STATISTICS_QUEUE].name: answer_checkup,
}
