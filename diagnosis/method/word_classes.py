"""One letter for each word of an English sentence, so that phrases can be found with regular expressions.

N noun, J modifier, D determiner, V finite verb, G participle, B form of "be", P preposition, R adverb, C "and" or
"or", W relative pronoun, O other pronoun, "!" negation, "," comma, X anything that ends a clause.
"""

import re

from textblob.en import lexicon, tag

from diagnosis.method.words import AUXILIARIES, PREPOSITIONS

_TOKEN = re.compile(r"[^\W_]+(?:['’-][^\W_]+)*|[,;:()]")
_PICTURE = r"(?:the|this) (?:image|picture|photo|photograph|scene|frame)"
_SIDE = r"(?:(?:top|bottom|upper|lower|left|right|far) )*(?:top|bottom|left|right|side|corner|cent(?:er|re)|middle)"
_FRAMING = re.compile(
    rf"\b(?:(?:in|on|at|to) the (?:{_SIDE}|foreground|background|front) of {_PICTURE}|(?:in|from|of|on) {_PICTURE}"
    rf"|in the (?:fore|back)ground(?! of)|{_PICTURE} (?:\w+ly |also )?(?:\w+s|is of)"
    r"|(?:i|we|you) (?:can )?(?:also )?see|what appears to be"
    r"|there (?:is|are|appears? to be|seems? to be)(?: also)?|(?:this|here) is|in colou?r)\b"
)
_QUANTITY = re.compile(
    r"\b(?:(?:variety|group|couple|pair|lots?|bunch|number|pieces?|types?|kinds?|mix|set|collection|presence"
    r"|one|some|all) of(?= )|several|many|various|multiple|few|other|numerous|different)\b"
)
_PLACE = re.compile(
    rf"\b(?:(?:in|on|at|to) (?:the )?(?:{_SIDE}|front|back|edge) of|(?:next|close|adjacent) to|out of)\b"
)
_SEEMING = re.compile(r"\b(?:appear|seem)s? to be\b")

_CLOSED = {
    "B": AUXILIARIES,
    "P": PREPOSITIONS | {"up", "down", "atop", "past", "like"},
    "C": {"and", "or"},
    "W": {"that", "which", "who"},
    "D": {"a", "an", "the", "this", "these", "those", "his", "its", "their", "some", "each", "both", "another", "any"},
    "O": {"he", "she", "it", "they", "him", "them", "her", "i", "we", "you"},
    "!": {"not", "never", "isn't", "aren't", "doesn't", "don't"},
    "J": {"no"},
    "R": {"all", "also", "likely", "very", "well", "too", "still", "visible", "present", "there"},
    "V": {"has", "have"},
    "X": {"because", "since", "as", "while", "but", "so", "where", "when", "if", "such", "including", "than"}
    | {"indicating", "indicates", "suggesting", "suggests", "means", "implying", "implies"},
    ",": {","},
}
_BY_TAG = {"NN": "N", "JJ": "J", "CD": "J", "VBG": "G", "VBN": "G", "VBD": "G", "VB": "V", "RB": "R", "DT": "D"}

# The tagger gives each word its commonest class. Each rule mends the word in its group, by the words around it.
_MENDS = [
    (re.compile(pattern), letter)
    for pattern, letter in (
        (r"(?:D|^|,)[RJ]*(G)(?=[J,]*N)", "J"),
        (r"[DP]J[,C](N)(?=N)", "J"),
        (r"(?<![BV])[PJ]R*(G)(?=J*N)", "J"),
        (r"D[RJ]*([VG])(?![JN])", "N"),
        (r"[DP]J*(V)", "N"),
        (r"N(V)(?=$|[,BCX])", "N"),
        (r"DJ*(J)(?=$|[PBV])", "N"),
    )
]


def classify(sentence: str) -> tuple[list[str], str]:
    """Return the words and their classes, without phrases that speak of the picture itself."""
    text = _SEEMING.sub("is", _FRAMING.sub(" ; ", sentence.lower()))
    # Spaces within a phrase that counts as one word are kept from the tokeniser.
    text = _PLACE.sub(lambda found: found[0].replace(" ", "-") + "-0", text)
    words = _TOKEN.findall(re.sub(r"\bthere(?= ;)", "", _QUANTITY.sub(" the ", text)))
    letters = [_class_of(word) for word in words]
    for place, word in enumerate(words):
        before, after = "".join(letters[:place]), "".join(letters[place + 1 :])
        letters[place] = _in_context(word, letters[place], before, after)
    for pattern, letter in _MENDS:
        for found in pattern.finditer("".join(letters)):
            letters[found.start(1)] = letter
    return [word[:-2].replace("-", " ") if word.endswith("-0") else word for word in words], "".join(letters)


def _class_of(word: str) -> str:
    if word.endswith("-0"):
        return "P"
    if closed := next((letter for letter, members in _CLOSED.items() if word in members), None):
        return closed
    if word.endswith(("'s", "’s")):
        return "J"
    part = lexicon.get(word) or (tag(word, tokenize=False) or [("", "")])[0][1]
    return _BY_TAG.get(part) or _BY_TAG.get(part[:2], "X")


def _in_context(word: str, letter: str, before: str, after: str) -> str:
    if word == "her" and re.match(r"J*N", after):
        return "D"
    if word == "to" and re.match(r"[VB]", after):
        return "X"
    if (
        letter == "N"
        and re.search(r"(ing|\w\w[^e]ed)$", word)
        and (re.search(r"B[DR!]*R$|B!?$", before) or after[:1] == "D")
    ):
        return "G"
    # "The man holds a bat", "a cat rests on the bed".
    follows_subject = re.search(r"[NOW]R*$", before) and not re.search(r"[BV][^,CWX]*$", before)
    lacks_verb = after.startswith("P") and not re.search(r"[BV]", after) and not re.search(r"[PGX]", before)
    if letter == "N" and follows_subject and word.endswith("s") and (after.startswith("D") or lacks_verb):
        return "V"
    return letter
