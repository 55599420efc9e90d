"""Reading a concept's label: when two are the same, and which word says what it is. English only."""

import re
from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import TypeVar

Value = TypeVar("Value")

MAX_CONCEPTS_IN_TEXT = 8


def words_of(text: str) -> frozenset[str]:
    return frozenset(text.split())


_ARTICLES = words_of("a an the")
_IRREGULAR = {
    "people": "person",
    "children": "child",
    "feet": "foot",
    "teeth": "tooth",
    "geese": "goose",
    "mice": "mouse",
    "knives": "knife",
    "leaves": "leaf",
    "shelves": "shelf",
    "calves": "calf",
    "loaves": "loaf",
    "scarves": "scarf",
    "wolves": "wolf",
    "hooves": "hoof",
    "buses": "bus",
    "busses": "bus",
    "skis": "ski",
    "taxis": "taxi",
    "menus": "menu",
    "tomatoes": "tomato",
    "potatoes": "potato",
    "mangoes": "mango",
    "cookies": "cookie",
    "brownies": "brownie",
    "hoodies": "hoodie",
    "veggies": "veggie",
    "neckties": "necktie",
}
# Without the s, these are other things or nothing.
_NOT_PLURALS = words_of("glasses sunglasses eyeglasses goggles shorts pants jeans trousers scissors clothes woods lens")

_PREPOSITIONS = words_of(
    """in on at with without near behind under over above below beside by from to for of that which who next inside
    around between against along across"""
)
# In "a slice of pizza", the thing comes second.
_PORTIONS = words_of(
    """group pair piece slice bunch herd flock couple pile stack row set lot number variety type kind body patch crowd
    team"""
)
_NOUNS_LIKE_VERBS = words_of(
    """building ceiling painting drawing clothing railing awning frosting icing topping dressing filling stuffing
    bedding lettering writing marking earring ring wing king string swing spring sling pudding dumpling duckling
    seedling sapling fencing siding flooring scaffolding shelving legging stocking crossing seating packaging carving
    opening lighting lightning parking dining cutting living sleeping swimming frying shopping vending washing bathing
    bed shed sled seed weed reed moped seaweed flatbed riverbed jelly belly fly butterfly dragonfly family lily"""
)
SETTINGS = words_of(
    """room kitchen bathroom bedroom office restaurant store shop market airport station stadium zoo farm park city town
    area yard garden home interior landscape environment setting"""
)
"""These surround a scene and are no one thing in it."""
_NOT_THINGS = words_of(
    """white black red green blue yellow brown gray grey pink purple beige tan gold golden silver maroon navy teal
    blond blonde dark bright pale color colour
    zero one two three four five six seven eight nine ten eleven twelve twenty hundred dozen first second third many
    several few some all both each none multiple single half more most
    big small large little tiny huge tall short long wide narrow thin thick high low deep heavy round flat rectangular
    circular oval old young new modern vintage hot cold warm cool wet dry clean dirty empty full open
    sunny cloudy rainy snowy foggy windy grassy sandy rocky clear overcast shiny soft hard smooth rough fluffy furry
    wooden metallic fresh ripe raw healthy tasty sweet happy sad angry calm quiet busy safe good bad nice pretty cute
    friendly funny hungry sleepy asleep awake alive alone ready fast slow broken frozen real fake natural urban rural
    male female casual formal professional similar different same other visible present absent comfortable cozy messy
    neat close far away up down left right top bottom front back middle center centre side here there indoor indoors
    outdoor outdoors outside together upright
    yes no not true false unknown it its this these those they them he she him her his their i you we something
    anything nothing everything thing object item entity subject what is are was were be has have
    image photo photograph scene view background foreground answer question option reason context detail
    time day daytime night nighttime morning afternoon evening summer winter autumn weather season size shape style
    position location place presence appearance activity action motion purpose atmosphere mood emotion expression
    happiness fun safety speed age direction distance quality condition texture focus attention sport tennis soccer"""
)


def singular(word: str) -> str:
    if word in _IRREGULAR:
        return _IRREGULAR[word]
    if word.endswith("men") and word not in ("ramen", "abdomen"):
        return word[:-3] + "man"
    if word in _NOT_PLURALS or word in _NOT_THINGS or len(word) < 3 or not re.search(r"[^sui]s$", word):
        return word
    if word.endswith("ies") and len(word) > 4:
        return word[:-3] + "y"
    return word[:-2] if word.endswith(("sses", "shes", "ches", "xes")) else word[:-1]


def split_words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+(?:['’]s\b)?", text.casefold())


@lru_cache(maxsize=10_000)
def label_key(label: str) -> str:
    """Return what two spellings of one label share: "The Dogs" and "a dog" both give "dog"."""
    words = split_words(label)
    return " ".join(singular(word) for word in [word for word in words if word not in _ARTICLES] or words)


def noun_phrase(label: str) -> list[str]:
    """Return the words that name the thing itself, its noun last: "tall men in hats" gives tall, man."""
    phrase: list[str] = []
    for word in label_key(label).split():
        if word == "of" and phrase and phrase[-1] in _PORTIONS:
            phrase = []
        elif word in _PREPOSITIONS or (phrase and _is_noun(phrase[-1]) and word.endswith("ing") and not _is_noun(word)):
            if phrase:
                break
        else:
            phrase.append(word)
    return phrase


def by_ending(label: str, table: Mapping[str, Value]) -> Value | None:
    """Look up the longest ending of the noun phrase that the table has, so that "big hot dog" is no dog."""
    phrase = noun_phrase(label)
    endings = (" ".join(phrase[start:]) for start in range(len(phrase)))
    return next((table[ending] for ending in endings if ending in table), None)


def names_a_thing(label: str) -> bool:
    """Tell whether this could have a box, as "white mug" can and "white", "two" and "running" cannot."""
    phrase = noun_phrase(label)
    return bool(phrase) and phrase[-1] not in _ARTICLES and _is_noun(phrase[-1])


def concepts_in(text: str, vocabulary: Collection[str]) -> list[str]:
    """Return the first few things that a text names, in the singular. "Hot dog" is one name."""
    words = [singular(re.sub(r"['’]s$", "", word)) for word in split_words(text)]
    found: list[str] = []
    while words and len(found) < MAX_CONCEPTS_IN_TEXT:
        length = 2 if " ".join(words[:2]) in vocabulary and words[0] not in _ARTICLES | _PREPOSITIONS else 1
        name, words = " ".join(words[:length]), words[length:]
        if name in vocabulary and names_a_thing(name) and name not in found and name.split()[-1] not in SETTINGS:
            found.append(name)
    return found


def _is_noun(word: str) -> bool:
    if word in _NOUNS_LIKE_VERBS:
        return True
    return not (word in _NOT_THINGS or word[0].isdigit() or word.endswith(("ing", "ed", "ly", "ful", "ous", "less")))
