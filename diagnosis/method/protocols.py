"""The two ways to run the method: ours, and the procedure that the paper's authors released."""

DEFAULT = "default"
PUBLISHED = "published"


def is_published(protocol: str) -> bool:
    if protocol not in (DEFAULT, PUBLISHED):
        raise ValueError(f"The protocol is {DEFAULT!r} or {PUBLISHED!r}, not {protocol!r}.")
    return protocol == PUBLISHED
