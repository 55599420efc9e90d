"""The triplets that an English sentence's word order allows.

Given only a sentence's words to choose from, a small model jumbles them: "toilet paper, holding, roll". Given these
readings, it has only to pick the one that matters.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

from diagnosis.method.statements import Statement, make_statement
from diagnosis.method.word_classes import classify
from diagnosis.method.words import IMAGE_WORDS, words_of

MAX_WORDS = 80

_PHRASE = re.compile(r"D*(?P<modifiers>R*J(?:[,C]{0,2}R*J)*)?(?P<nouns>N+)|O")
_QUALITY = re.compile(r"(?P<link>[R!]*BB?[R!]*|(?=G))(?P<quality>J(?:CJ)?(?![JN])|G(?=R*(?:$|[,CX])))")
_LINK = re.compile(r"(?P<opening>[,CW]*)(?:R*B*R*[GJ]R*C)?(?P<words>[BR!]*(?:(?<=[BR])J(?=P))?(?:[VG]R*)*P*)")
_PRONOUN = re.compile(r"\b(?:he|she|it|they|him|them|her(?=\W*$|,))\b", re.I)
_NOT_THINGS = IMAGE_WORDS | {
    "answer",
    "question",
    "option",
    "scene",
    "background",
    "foreground",
    "view",
    "focus",
    "part",
}


class Phrase(NamedTuple):
    start: int
    end: int
    forms: list[str]
    """The nouns alone, and with the modifiers just before them. None for a pronoun."""
    modifiers: list[str]


def readings_of(sentence: str) -> list[Statement]:
    """Return how the sentence relates its things; or, if it only names them, the qualities that it gives them."""
    words, classes = classify(" ".join(sentence.split()[:MAX_WORDS]))
    phrases = [_phrase(found, words) for found in _PHRASE.finditer(classes)]
    related = [
        make_statement(subject, relation, object)
        for subjects, relation, objects in _relations(phrases, words, classes)
        for subject, object in product(subjects, objects)
        if not (subject.endswith(object) or object.endswith(subject))
    ]
    # A bare participle says little beside a relation ("woman is standing"), and a past one nothing ("is placed").
    doings = [
        each for each in related if each and each.relation == "is" and classify(f"it is {each.object}")[1] == "OBG"
    ]
    related = [each for each in related if each and each not in doings]
    related = related or [each for each in doings if each.object.endswith("ing")]
    described = (make_statement(each.forms[0], "is", word) for each in phrases if each.forms for word in each.modifiers)
    return list(dict.fromkeys(filter(None, related))) or list(dict.fromkeys(filter(None, described)))


def with_pronouns_resolved(sentences: Sequence[str]) -> list[str]:
    """Put the previous sentence's subject for a pronoun that opens a sentence, so that each can be read alone."""
    resolved, subject = [], ""
    for sentence in sentences:
        found = _PRONOUN.search(sentence)
        opens = found and (found.start() == 0 or re.match(r"there (is|are)\b.*\b(him|her)\W*$", sentence, re.I))
        if found and opens and subject:
            sentence = f"{sentence[: found.start()]}the {subject}{sentence[found.end() :]}"
        elif not opens:
            words, classes = classify(" ".join(sentence.split()[:MAX_WORDS]))
            first = next((each for each in _PHRASE.finditer(classes) if "P" not in classes[: each.start()]), None)
            subject = next(iter(_phrase(first, words).forms), "") if first else ""
        resolved.append(sentence[0].upper() + sentence[1:])
    return resolved


def _phrase(found: re.Match[str], words: list[str]) -> Phrase:
    if not found["nouns"] or words[found.end() - 1] in _NOT_THINGS:
        return Phrase(found.start(), found.end(), [], [])
    first_noun = found.start("nouns")
    adjacent = len(found["modifiers"] or "") - len((found["modifiers"] or "").rstrip("J"))
    modifiers = words[first_noun - adjacent : first_noun]
    nouns, whole = " ".join(words[first_noun : found.end()]), " ".join(words[first_noun - adjacent : found.end()])
    if "no" in words[found.start() : first_noun]:
        return Phrase(found.start(), found.end(), [f"no {nouns}"], [])
    qualities = [word for word in modifiers if words_of(word) == [word] and "'" not in word]
    return Phrase(found.start(), found.end(), list(dict.fromkeys([nouns, whole])), qualities)


def _relations(phrases: list[Phrase], words: list[str], classes: str) -> Iterator[tuple[list[str], str, list[str]]]:
    """Go through the noun phrases, keeping track of the clause's subject and of what a list continues."""
    subject: Phrase | None = None
    previous: Phrase | None = None
    continued: tuple[list[str], str] | None = None
    fronted: tuple[str, list[str]] | None = None
    for phrase in phrases:
        start = previous.end if previous else 0
        between, following = classes[start : phrase.start], classes[phrase.end :]
        link = _LINK.fullmatch(between)
        relation = _relation(words, classes, start + link.start("words"), phrase.start) if link else ""
        if relation and not previous:
            fronted = (relation, phrase.forms) if set(between) == {"P"} else None
        elif link and relation and previous:
            of_subject = "W" not in link["opening"] and re.match(r"[R!]*[BV]|,*C|,R*G", between)
            continued = ((subject or previous).forms if of_subject else previous.forms, relation)
            yield *continued, phrase.forms
        elif continued and re.fullmatch(r",?C?", between) and between and not re.match(r"R*[BVG]", following):
            yield *continued, phrase.forms
        elif subject and not re.search(r"[,CX]", between):
            continued = None
        else:
            if fronted:
                yield phrase.forms, *fronted
            subject, continued, fronted = phrase, None, None
        if quality := _QUALITY.match(following.lstrip(",W")):
            offset = len(classes) - len(quality.string)
            holder = phrase if following.lstrip(",").startswith(("W", "G")) else subject or phrase
            said = " ".join(words[offset + quality.start("quality") : offset + quality.end()])
            yield holder.forms, "is not" if "!" in quality["link"] else "is", [said]
        previous = phrase


def _relation(words: list[str], classes: str, start: int, end: int) -> str:
    """The words that link two phrases, without adverbs, and without "is" where something else says more."""
    kept = "VGPJ!" if re.search(r"[VGP]", classes[start:end]) else "B!"
    return " ".join(words[place] for place in range(start, end) if classes[place] in kept)
