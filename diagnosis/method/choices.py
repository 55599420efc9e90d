"""Which option a reply names, by letter or by text. Where that is in doubt, none."""

import re
from collections.abc import Sequence
from string import ascii_uppercase

from diagnosis.method.normalising import normalise, plain_text

_ANSWER_CUE = re.compile(r"\b(?:answer(?:\s*:|\s+is\b\s*:?)|(?:correct|right|best) (?:option|choice) is\b\s*:?)", re.I)
_LONE_LETTER = re.compile(r"\W*(?:(?:option|choice)\s+)?\(?([a-z])\W*", re.I)
_MARKED_LETTER = re.compile(
    r"(?:\b(?i:option|choice|letter)\s+(?P<named>[A-Z])\b"
    r"|(?:^|(?<=[(\[]))(?P<small>[a-z])(?=[)\]]|[.:]\s)"
    r"|(?:^|(?<=[(\[])|(?<=[:,/•-])|(?<=[:,.•-]\s)|(?<=\b(?:is|be|or)\s)|(?<=\b(?:and|not)\s))"
    r"(?P<capital>[A-Z])(?=[:)\],/]|\.(?!\w)|\s*$|\s+(?:-|\(|(?:or|and|is|because)\b)))",
    re.M,
)
_SENTENCE_BREAK = re.compile(r"(?<=[.!?])(?<!\b[A-Za-z]\.)\s+|\n+")
_LONGEST_CLAUSE = 300
_CLAUSE_BREAK = re.compile(r"[;,]|\bbut\b", re.I)
_DOUBT = re.compile(
    r"\b(?:not|no|never|neither|nor|cannot|unable|unclear|impossible|whether|without|rather than|instead of)\b|n't\b",
    re.I,
)
_DENIED_AFTERWARDS = re.compile(r"[ )\]]*(?:(?:is|are|was|were|does|do|can)(?: not|n't|not)\b|is (?:wrong|incorrect))")
_SECOND_THOUGHTS = re.compile(r"\b(?:however|but|actually|instead|therefore|so|thus|or|could|might|may)\b", re.I)


def read_choice(reply: str, choices: Sequence[str]) -> str | None:
    """Return the letter of the option named after the last "Answer:", or in the whole reply if it has no such cue."""
    stated = _ANSWER_CUE.split(plain_text(reply))[-1].strip()
    offered = ascii_uppercase[: len(choices)]
    if (lone := _LONE_LETTER.fullmatch(stated)) and lone[1].upper() in offered:
        return lone[1].upper()
    if option := option_written_out(stated, choices):
        return option
    named = _options_named([part.strip() for part in _SENTENCE_BREAK.split(stated) if part.strip()], choices)
    return named.pop() if len(named) == 1 and named <= set(offered) else None


def option_written_out(text: str, choices: Sequence[str]) -> str | None:
    """Return the option that is the whole text. The exact spelling comes first, since "-1" and "1" normalise alike."""
    for spelling in (str.strip, lambda words: plain_text(words).casefold().rstrip("."), _without_a_letter):
        wanted = spelling(text)
        if same := {option for option in choices[: len(ascii_uppercase)] if wanted and spelling(option) == wanted}:
            return ascii_uppercase[choices.index(same.pop())] if len(same) == 1 else None
    return None


def _without_a_letter(text: str) -> str:
    """Normalising would take the letter of "A. dog" for an article."""
    return "" if _MARKED_LETTER.match(text) else normalise(text)


def _options_named(sentences: list[str], choices: Sequence[str]) -> set[str]:
    """Letters outrank texts. The first sentence decides, if the later ones merely elaborate."""
    letters = [_letters_affirmed(sentence) for sentence in sentences]
    texts = [_texts_affirmed(sentence, choices) for sentence in sentences]
    named = texts
    if any(letters):
        # "A. dog", where the dog is option B, names two options.
        named = [own | beside if own and not own & beside else own for own, beside in zip(letters, texts, strict=True)]
    if not named:
        return set()
    rivals = [sentence for sentence, options in zip(sentences, named, strict=True) if options - named[0]]
    if named[0] and not any(_is_an_answer_itself(sentence, choices) for sentence in rivals):
        return named[0]
    return set[str]().union(*named)


def _is_an_answer_itself(sentence: str, choices: Sequence[str]) -> bool:
    """An item in a list of the options, or a change of mind."""
    item = sentence.lstrip("-•( ")
    return bool(_MARKED_LETTER.match(item) or option_written_out(item, choices) or _SECOND_THOUGHTS.search(sentence))


def _letters_affirmed(sentence: str) -> set[str]:
    return {found[found.lastgroup or 0].upper() for found in _MARKED_LETTER.finditer(sentence) if _is_affirmed(found)}


def _texts_affirmed(sentence: str, choices: Sequence[str]) -> set[str]:
    """Longer options are looked for first, so that "red and green" does not also name "red"."""
    if sentence.endswith("?"):
        return set()
    # As pronouns, "one" and "none" are no numbers.
    sentence = re.sub(r"\b(?:n?one of|(?:the|this|that|which|no) one)\b", "not", sentence, flags=re.I)
    text = _in_clauses(sentence)
    options = [(_in_clauses(option), letter) for letter, option in zip(ascii_uppercase, choices, strict=False)]
    named = set()
    for option, letter in sorted((pair for pair in options if pair[0]), key=lambda pair: -len(pair[0])):
        # "No" answers a question only as a clause of its own.
        after = r"(?= ;|$)" if option == "no" else r"(?!\S)"
        pattern = re.compile(r"(?<!\S)" + r" (?:; )?".join(map(re.escape, option.replace(";", "").split())) + after)
        if any(map(_is_affirmed, pattern.finditer(text))):
            named |= {letter} | {other for same, other in options if same == option}
        text = pattern.sub("_", text)
    return named


def _in_clauses(text: str) -> str:
    return " ; ".join(filter(None, map(normalise, re.split(r"[;:]|,(?!\d)|\bbut\b", text))))


def _is_affirmed(mention: re.Match[str]) -> bool:
    """Whether nothing in the mention's own clause denies or doubts it."""
    before = _CLAUSE_BREAK.split(mention.string[max(0, mention.start() - _LONGEST_CLAUSE) : mention.start()])[-1]
    return not _DOUBT.search(before) and not _DENIED_AFTERWARDS.match(mention.string, mention.end())
