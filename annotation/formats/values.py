"""Single values, as JSON, spreadsheets and pandas spell them. Each reader raises BadValue."""

import ast
import json
import math
import re
from datetime import date, time
from functools import lru_cache
from typing import Any

from annotation.formats.faults import BadValue, shown

MAX_ID_LENGTH = 200
MAX_TEXT_LENGTH = 20_000

_NOT_TEXT = re.compile("[\x00\ud800-\udfff]")
_ROUNDED_NUMBER = re.compile(r"\d([.,]\d+)?E\+\d+")
_FLAGS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def is_blank(value: object) -> bool:
    if isinstance(value, str):
        return not value or value.isspace()
    return value is None or (isinstance(value, float) and math.isnan(value))


@lru_cache(maxsize=4096)
def field_name(name: object) -> str:
    """The spelling under which a header or key is looked up: "Question ID" is `question_id`."""
    return "_".join(str(name).casefold().replace("-", " ").split())


def as_fields(value: object) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise BadValue(f"must be an object in braces, not {shown(value)}")
    return {field_name(name): each for name, each in value.items()}


def as_object(value: object) -> dict[str, Any]:
    """An object, or a cell that holds one as JSON or as pandas writes it."""
    return as_fields(_literal(value.strip()) if isinstance(value, str) and value.lstrip().startswith("{") else value)


def as_text(value: object, limit: int = MAX_TEXT_LENGTH) -> str:
    if isinstance(value, str):
        text = value.strip().replace("\r\n", "\n")
    elif isinstance(value, int | float):
        text = str(int(value) if isinstance(value, float) and value.is_integer() else value).lower()
    elif isinstance(value, date | time):
        raise BadValue(f"is the date or time {value}, perhaps by a spreadsheet's guess; format the cell as text")
    else:
        raise BadValue(f"must be text, not {shown(value)}")
    if len(text) > limit:
        raise BadValue(f"has {len(text):,} characters; the limit is {limit:,}")
    if _NOT_TEXT.search(text):
        raise BadValue("holds a NUL or half of a surrogate pair, which is not text")
    return text


def as_id(value: object) -> str:
    """7, 7.0 and "7" are the same id."""
    if type(value) is int and 0 <= value < 2**63:
        return str(value)
    if isinstance(value, bool) or is_blank(value):
        raise BadValue(f"must be a number or text, not {shown(value)}")
    text = as_text(value, MAX_ID_LENGTH)
    if _ROUNDED_NUMBER.fullmatch(text) or (isinstance(value, float) and abs(value) >= 2**53):
        raise BadValue(f"is {text}, a long number that has lost digits; save the column as text")
    return without_point_zero(text)


def without_point_zero(text: str) -> str:
    """pandas writes whole numbers so in any column that has an empty cell."""
    return text[:-2] if text.endswith(".0") and text[:-2].isdecimal() else text


def as_number(value: Any) -> float:
    """A finite number; a whole one comes back as an int."""
    try:
        number = math.nan if isinstance(value, bool) else float(value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if not math.isfinite(number):
        raise BadValue(f"must be a number, not {shown(value)}")
    return int(number) if number.is_integer() else number


def as_index(value: object, below: float = math.inf) -> int:
    number = value if type(value) is int and value < 2**63 else as_number(value)
    if not isinstance(number, int) or not 0 <= number < below:
        bounds = "from 0 up" if below == math.inf else f"from 0 to {below - 1}"
        raise BadValue(f"must be a whole number {bounds}, not {shown(value)}")
    return number


def as_flag(value: object) -> bool:
    flag = _FLAGS.get(as_text(value).lower())
    if flag is None:
        raise BadValue(f"must be true or false, not {shown(value)}")
    return flag


def as_list(value: object) -> list[Any]:
    """A list, or a cell that holds one as JSON or as pandas writes it."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "(")):
        value = _literal(value.strip())
    if not isinstance(value, list | tuple):
        raise BadValue(f"must be a list in square brackets, not {shown(value)}")
    return value if isinstance(value, list) else list(value)


def as_texts(value: object) -> list[str]:
    return [text for text in as_texts_with_blanks(value) if text]


def as_texts_with_blanks(value: object) -> list[str]:
    """A list of texts. A cell may also part them with `|`."""
    if isinstance(value, str):
        bracketed = value.lstrip().startswith("[") and value.rstrip().endswith("]")
        entries = as_list(value) if bracketed else value.split("|")
    else:
        entries = list(value) if isinstance(value, list | tuple) else [value]
    return ["" if is_blank(entry) else as_text(entry) for entry in entries]


def _literal(text: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        pass
    # NumPy prints ['a' 'b'], which Python would read as ['ab'].
    if len(text) > 100 * MAX_TEXT_LENGTH or re.search(r"""['"]\s+['"]""", text):
        return text
    try:
        return ast.literal_eval(text)
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        return text
