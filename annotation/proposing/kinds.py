"""The things that the proposer looks for in every image, by the part that they play in a scene."""

from annotation.proposing.phrases import by_ending, label_key

# Before the bar, what is sought; after it, other names that questions and curated graphs use.
_KINDS = {
    "person": "person | man, woman, boy, girl, child, kid, baby, lady, guy, player, skier, surfer, rider, worker",
    "animal": "bird, cat, dog, sheep, cow, bear, zebra, giraffe | animal, pet, puppy, kitten, goat, duck",
    "steed": "horse, elephant |",
    "cycle": "bicycle, motorcycle | bike, motorbike, scooter",
    "vehicle": "car, bus, truck, train, boat | vehicle, van, taxi, ship",
    "aircraft": "airplane | plane, jet",
    "kite": "kite |",
    "board": "skis, snowboard, skateboard, surfboard | board",
    "seat": "chair, sofa, bench, bed | couch, stool, seat",
    "table": "table, counter | desk, shelf",
    "dish": "plate, bowl | tray, saucer, pan",
    "food": "banana, apple, sandwich, orange, broccoli, carrot, hot dog, pizza, donut, cake | food, fruit, vegetable",
    "item": """bottle, wine glass, cup, fork, knife, spoon, phone, remote, book, scissors, toothbrush, teddy bear,
        frisbee, ball, bat, baseball glove, racket | glass, mug, utensil, paper, camera, box, toy""",
    "umbrella": "umbrella |",
    "bag": "bag | backpack, handbag, suitcase, purse, luggage",
    "computer": "laptop, keyboard, mouse | computer",
    "ornament": "tv, vase, plant, lamp, clock, pillow | monitor, television, screen, flower",
    "fixture": "sink, toilet, oven, microwave, refrigerator, cabinet, window, door | stove, fridge, mirror",
    "post": "traffic light, hydrant, stop sign, parking meter, sign | pole",
    "top": "shirt, jacket | coat, sweater, dress, suit, vest, jersey, uniform",
    "legwear": "pants, jeans, shorts | skirt, trousers",
    "headwear": "hat, helmet | cap",
    "accessory": "glasses, tie | sunglasses, goggles, glove, watch, scarf",
    "footwear": "shoes | boot, sneaker, sandal, sock",
    "part": "| head, face, hair, hand, arm, leg, foot, eye, ear, nose, mouth, neck, tail, wing, wheel, tire",
    "ground": """street, sidewalk, grass, floor, snow, sand
        | road, ground, field, beach, shore, runway, court, track, dirt""",
    "water": "water | ocean, sea, lake, river, wave",
    "sky": "sky | cloud",
    "wall": "wall |",
    "backdrop": "building, tree, mountain, bush, fence | house, tower, hill, bridge, roof, fencing",
}
UNKNOWN = "unknown"


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


SOUGHT = [name for names in _KINDS.values() for name in _names(names.split("|")[0])]
_KIND_BY_NAME = {label_key(name): kind for kind, names in _KINDS.items() for name in _names(names.replace("|", ","))}


def kind_of(label: str) -> str:
    return by_ending(label, _KIND_BY_NAME) or UNKNOWN
