"""Common sense about which kinds of thing stand in which relation, written as rules."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from annotation.graphs.triplets import Box
from annotation.proposing import geometry as cue


class Rule(NamedTuple):
    subjects: str
    relation: str
    objects: str
    cue: Callable[[Box, Box], float]
    weight: float
    """How likely people are to state it where the cue holds in full."""


_BEASTS = "animal steed"
_WHEELED = "vehicle cycle aircraft"
_PORTABLE = "item food dish computer ornament bag unknown"
_SOLID = f"person {_BEASTS} {_WHEELED} {_PORTABLE} seat table fixture post umbrella"

RULES = [
    Rule("person", "wearing", "top", cue.around, 0.9),
    Rule("person", "wearing", "legwear headwear accessory", cue.around, 0.8),
    Rule("person", "wearing", "footwear", cue.around, 0.4),
    Rule(f"person {_BEASTS} {_WHEELED}", "has", "part", cue.around, 0.6),
    Rule("person", "holding", "umbrella", cue.in_reach, 0.9),
    Rule("person", "holding", "item", cue.in_reach, 0.7),
    Rule("person", "holding", "food board kite bag", cue.in_reach, 0.6),
    Rule("person", "holding", "animal dish computer unknown", cue.in_reach, 0.35),
    Rule("person", "eating", "food", cue.in_reach, 0.45),
    Rule("person", "carrying", "bag board", cue.in_reach, 0.5),
    Rule("person", "using", "computer", cue.in_reach, 0.7),
    Rule("person", "under", "umbrella", cue.under, 0.5),
    Rule("person", "flying", "kite", lambda a, b: b[3] < a[1], 0.3),
    Rule("person", "riding", "steed cycle", cue.astride, 1),
    Rule("person", "on", "board", cue.underfoot, 1),
    # Boxes cannot show a posture: it is named only where the image or the question favours it.
    Rule("person", "on", "seat", cue.sits_on, 0.9),
    Rule("person", "sitting on", "seat", cue.sits_on, 0.7),
    Rule("person", "laying on", "seat", cue.sits_on, 0.5),
    Rule("person", "sitting at", "table", cue.sits_on, 0.4),
    Rule("person", "behind", "table", cue.farther, 0.35),
    Rule("person", "in", "vehicle", cue.inside, 0.25),
    Rule("animal", "on", "seat table vehicle", cue.rests_on, 0.9),
    Rule("animal", "laying on", "seat", cue.rests_on, 0.7),
    Rule(f"person {_BEASTS} {_WHEELED}", "on", "ground", cue.stands_on, 0.5),
    Rule("seat table post board bag fixture unknown", "on", "ground", cue.stands_on, 0.25),
    Rule(f"person {_BEASTS} vehicle board", "in", "water", cue.stands_on, 0.6),
    Rule("aircraft kite", "in", "sky", cue.inside, 0.9),
    Rule(_PORTABLE, "on", "table", cue.rests_on, 0.75),
    Rule(_PORTABLE, "on", "seat fixture", cue.rests_on, 0.35),
    Rule("food", "on", "dish", cue.inside, 0.9),
    Rule("item unknown", "on", "dish", cue.rests_on, 0.5),
    Rule("ornament fixture post", "on", "wall backdrop", cue.inside, 0.25),
    Rule("sky", "above", "backdrop", cue.over, 0.5),
    Rule("sky", "above", f"person {_BEASTS} {_WHEELED} ground water", cue.over, 0.3),
    Rule("umbrella", "above", "table seat", cue.over, 0.4),
    Rule("ornament fixture", "above", "fixture table seat computer", cue.over, 0.15),
    Rule("backdrop wall", "behind", f"person {_BEASTS} {_WHEELED} seat post", cue.farther, 0.25),
    Rule(f"person {_BEASTS}", "near", f"person {_BEASTS}", cue.beside, 0.65),
    Rule(f"person {_BEASTS}", "near", f"{_WHEELED} table post bag", cue.beside, 0.35),
    Rule("seat", "near", "table", cue.beside, 0.35),
    Rule(_SOLID, "near", _SOLID, cue.beside, 0.2),
    Rule(f"person {_BEASTS} {_WHEELED}", "in front of", f"person {_BEASTS} {_WHEELED} fixture", cue.nearer, 0.3),
    Rule("table", "in front of", "seat", cue.nearer, 0.3),
    Rule(_SOLID, "in front of", _SOLID, cue.nearer, 0.1),
]

# A thing is in one place: these say where their object is, and those where their subject is.
PLACE_OBJECT = {"wearing", "has", "holding", "carrying", "eating"}
PLACE_SUBJECT = {"on", "in", "riding", "sitting on", "standing on", "laying on"}
WORN_SINGLY = {"legwear", "headwear", "footwear"}


def prior_strengths(subject_kind: str, subject_box: Box, object_kind: str, object_box: Box) -> dict[str, float]:
    strengths: dict[str, float] = {}
    for rule in _rules_for(subject_kind, object_kind):
        if strength := rule.weight * rule.cue(subject_box, object_box):
            strengths[rule.relation] = max(strength, strengths.get(rule.relation, 0))
    return strengths


@cache
def _rules_for(subject_kind: str, object_kind: str) -> list[Rule]:
    return [rule for rule in RULES if subject_kind in rule.subjects.split() and object_kind in rule.objects.split()]
