"""Reading a model's reply as an answer, and scoring it."""

import re
from collections.abc import Sequence
from string import ascii_uppercase

from diagnosis.method.choices import option_written_out, read_choice
from diagnosis.method.normalising import normalise, plain_text

VQA_REFERENCES = 10

_ANSWER_PREFIX = re.compile(r"^(?:(?:the )?(?:final |correct |short )?answer(?:\s*:|\s+is\b\s*:?)\s*)+", re.I)


def parse_answer(reply: str, *, kind: str, choices: Sequence[str] | None) -> str | None:
    """Return the option's letter, the normalised short answer or the open text; None if the reply gives none."""
    if not any(character.isalnum() for character in reply):
        # An option may be a bare symbol.
        return option_written_out(reply, choices or ()) if kind == "choice" else None
    if kind == "choice":
        return read_choice(reply, choices or ())
    if kind == "short":
        return normalise(_ANSWER_PREFIX.sub("", plain_text(reply))) or None
    if kind == "open":
        return reply.strip()
    raise ValueError(f"A question is of kind choice, short or open, not {kind!r}.")


def score_answer(
    parsed: str | None, *, kind: str, choices: Sequence[str] | None, answers: Sequence[str] | None
) -> float | None:
    """Return a closed answer's score from 0 to 1, or None without references. An unreadable answer scores 0.

    With ten references a short answer gets VQA accuracy: the mean, over the ten ways to leave one out, of
    min(1, matches / 3). Otherwise it must equal a reference in full.
    """
    if kind not in ("choice", "short"):
        raise ValueError(f"Only choices and short answers are scored by comparison, not {kind!r} ones.")
    if not answers:
        return None
    if parsed is None:
        return 0.0
    if kind == "choice":
        options = choices or ()
        chosen = options[ascii_uppercase.index(parsed)]
        return float(chosen in answers or parsed in {option_written_out(answer, options) for answer in answers})
    matches = [normalise(answer) == parsed for answer in answers]
    if len(answers) != VQA_REFERENCES:
        return float(any(matches))
    return sum(min(3, sum(matches) - left_out) for left_out in matches) / (3 * VQA_REFERENCES)
