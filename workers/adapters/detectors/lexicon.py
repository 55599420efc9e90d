"""What the compact detector assumes of things that are not among COCO's classes. Nouns are singular."""

from typing import NamedTuple

from annotation.proposing.phrases import SETTINGS, words_of

RIVALS = sorted(
    words_of(
        """sky grass street sidewalk building tree bush wall floor ceiling water snow sand mountain dirt fence window
        door cabinet shelf plate lamp pillow sign pole rock flower curtain paper box roof table
        hair face hand hat helmet glasses shirt jacket pants shorts shoes"""
    )
)
"""A label is found where it fits better than these common sights."""

GROUNDS = words_of(
    "grass lawn field meadow pasture street road pavement sidewalk runway ground floor carpet sand beach dirt court"
)
_STRETCHES = words_of(
    """sky cloud wall ceiling water ocean sea lake river snow slope mountain hill shore forest woods fence fencing
    track desk counter"""
)
EXPANSES = SETTINGS | GROUNDS | _STRETCHES
"""These run on behind other things, so their visible pieces make one box."""


BROAD = words_of("bag table plant glass board screen phone ball animal vehicle food fruit vegetable dessert furniture")
"""COCO's classes cover only some of what these mean: a plastic bag is no handbag."""


class Part(NamedTuple):
    hosts: frozenset[str]
    top: float = 0
    bottom: float = 1
    """Where in its host's box it can be."""


_PERSON = words_of("person")
_ANIMALS = words_of("bird cat dog horse sheep cow elephant bear zebra giraffe")
_VEHICLES = words_of("bicycle car motorcycle airplane bus train truck")

PARTS = {
    noun: part
    for nouns, part in {
        "hat cap helmet beanie headband visor hood": Part(_PERSON, bottom=0.3),
        "glasses sunglasses eyeglasses goggles mask": Part(_PERSON, bottom=0.45),
        "hair beard mustache necklace scarf": Part(_PERSON, bottom=0.7),
        "shirt tshirt jacket coat sweater sweatshirt hoodie vest jersey blouse": Part(_PERSON, top=0.1),
        "dress suit wetsuit uniform apron hand arm finger glove watch bracelet belt": Part(_PERSON),
        "pants jeans trousers shorts skirt legging": Part(_PERSON, top=0.35),
        "shoe boot sneaker sandal sock": Part(_PERSON, top=0.6),
        "head face eye ear nose mouth neck leg foot": Part(_PERSON | _ANIMALS),
        "paw hoof horn tusk mane beak collar saddle": Part(_ANIMALS),
        "tail wing": Part(_ANIMALS | words_of("airplane")),
        "wheel tire windshield headlight handlebar bumper propeller": Part(_VEHICLES),
    }.items()
    for noun in nouns.split()
}
"""These are too small for the whole image's patches, and are sought in close-ups of what they belong to."""

# Words that tell the instances of one class apart.
PEOPLE = words_of("man woman boy girl baby")
COLOURS = words_of("white black gray red orange yellow green blue purple pink brown")
SPELLINGS = {"grey": "gray", "lady": "woman", "guy": "man", "gentleman": "man", "toddler": "baby"}
