"""The words that carry a text's meaning, reduced so that "sleeps" and "sleeping" are one."""

from functools import lru_cache

from diagnosis.method.words import ARTICLES, AUXILIARIES, PREPOSITIONS, noun_key, words_of

_OTHER_FUNCTION_WORDS = frozenset(
    """and or but so if then as because when where why how what which who that this these those there it its it's he she
    they him his her their them i we you has have had having do does did will would can could may might next""".split()  # noqa: SIM905
)
_FUNCTION_WORDS = ARTICLES | AUXILIARIES | PREPOSITIONS | _OTHER_FUNCTION_WORDS


def carries_meaning(word: str) -> bool:
    return word not in _FUNCTION_WORDS


@lru_cache(maxsize=2**14)
def stem(word: str) -> str:
    from nltk.stem.porter import PorterStemmer  # It takes a second to import, and pages never stem.

    return str(PorterStemmer().stem(noun_key(word)))


def stems_of(text: str) -> set[str]:
    return {stem(word) for word in words_of(text.replace("-", " ")) if carries_meaning(word)}
