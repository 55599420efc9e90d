from annotation.jobs.working import Handler

HANDLERS: dict[str, Handler] = {}
