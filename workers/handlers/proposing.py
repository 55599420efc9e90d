from annotation.jobs.claims import Claim
from annotation.jobs.working import Handler
from annotation.proposing.launching import PROPOSE


def propose(claim: Claim) -> None:
    from annotation.proposing.steps import propose_candidates
    from workers.adapters.detectors import detector_for
    from workers.adapters.embedder import embedder_named
    from workers.adapters.image_text import image_text_for

    propose_candidates(claim, detector=detector_for, scorer=image_text_for, embedder=embedder_named)


HANDLERS: dict[str, Handler] = {PROPOSE.name: propose}
