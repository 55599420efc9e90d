class JobError(Exception):
    """Nothing more of this job can be done, as when its model does not load. The message is shown to users."""


class Interrupted(BaseException):
    """The worker no longer holds its steps. Not an Exception, so that no handler mistakes it for a failure."""
