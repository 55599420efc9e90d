"""Numbers and lists as people read them."""

from collections.abc import Sequence

from django.utils.text import get_text_list

NONE = "–"


def percent(share: float) -> str:
    """Never 0% for some, nor 100% for nearly all."""
    if 0 < share <= 0.005:
        return "<1%"
    return ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def decimal(number: float | None, *, signed: bool = False, places: int = 2) -> str:
    if number is None or number != number:
        return NONE
    rounded = round(number, places) + 0.0
    return f"{rounded:{'+' if signed and rounded else ''}.{places}f}".replace("-", "−")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(words: Sequence[str]) -> str:
    return str(get_text_list(list(words), "and"))


def short_name(model: str) -> str:
    """A Hugging Face id without its owner, or a folder without its path."""
    return model.replace("\\", "/").rstrip("/").rpartition("/")[2] or model
