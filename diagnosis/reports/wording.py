"""Numbers and lists as people read them."""

from collections.abc import Sequence

from django.utils.text import get_text_list

NONE = "–"
ROUTES = {
    "should-know": "SHOULD-KNOW's box",
    "detector": "Detector",
    "nearest": "Nearest SHOULD-KNOW",
    "recorded": "Recorded",
    "not found": "Not found",
    "no thing": "Not a thing",
}


def percent(share: float) -> str:
    """Never 0% for some, nor 100% for nearly all."""
    whole = int(100 * share + 0.5 + 1e-9)
    if whole == 0 and share > 0:
        return "<1%"
    return ">99%" if whole == 100 and share < 1 else f"{whole}%"


def decimal(number: float | None, *, signed: bool = False, places: int = 2) -> str:
    if number is None or number != number:
        return NONE
    rounded = round(number, places) + 0.0
    return f"{rounded:{'+' if signed and rounded else ''}.{places}f}".replace("-", "−")


def p_value(p: float) -> str:
    return decimal(p, places=2 if p >= 0.1 else 3)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(words: Sequence[str]) -> str:
    return str(get_text_list(list(words), "and"))


def short_name(model: str) -> str:
    """A Hugging Face id without its owner, or a folder without its path."""
    return model.replace("\\", "/").rstrip("/").rpartition("/")[2] or model
