from annotation.jobs.outages import DISK_FULL, outage_behind


class JobError(Exception):
    """Nothing more of this job can be done, as when its model does not load. The message is shown to users."""


class Interrupted(BaseException):
    """The worker no longer holds its steps. Not an Exception, so that no handler mistakes it for a failure."""


def reason_to_end_job(error: Exception) -> str:
    """What users are told if this error of a handler's ends its job, or "" if its steps are tried again."""
    # Another try would fill the disk again, ahead of jobs that need no files.
    if isinstance(error, OSError) and outage_behind(error) == DISK_FULL:
        return f"{DISK_FULL} Free some space, and try again."
    return str(error) if isinstance(error, JobError) else ""
