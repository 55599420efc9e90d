"""What people call the classes that DETR was trained on.

Its configuration also names "hat", "plate", "window" and others that COCO never annotated. They are not here.
"""

from annotation.proposing.phrases import label_key, noun_phrase

_OTHER_NAMES = {
    "person": """human, individual, adult, someone, man, woman, boy, girl, child, kid, baby, toddler, lady, guy,
        gentleman, teenager, player, skier, surfer, skateboarder, skater, snowboarder, rider, cyclist, biker,
        motorcyclist, batter, catcher, umpire, pedestrian, spectator, passenger, driver, chef, worker,
        officer, policeman, soldier, student, athlete, mother, father, bride, groom, tourist, crowd, family""",
    "bicycle": "bike, cycle",
    "car": "automobile, sedan, suv, taxi, van, minivan, jeep, vehicle",
    "motorcycle": "motorbike, bike, scooter, moped, vehicle",
    "airplane": "plane, aeroplane, aircraft, jet, airliner, jetliner",
    "bus": "double decker, vehicle",
    "train": "locomotive, tram, train car, train engine",
    "truck": "lorry, pickup, van, fire engine, firetruck, vehicle",
    "boat": "ship, sailboat, yacht, canoe, kayak, ferry, vessel",
    "traffic light": "traffic signal, stoplight, stop light",
    "fire hydrant": "hydrant",
    "stop sign": "",
    "parking meter": "meter",
    "bench": "",
    "bird": "duck, goose, seagull, gull, pigeon, parrot, swan, owl, animal",
    "cat": "kitten, kitty, pet, animal",
    "dog": "puppy, pet, animal",
    "horse": "pony, foal, animal",
    "sheep": "lamb, ram, animal",
    "cow": "cattle, bull, calf, ox, animal",
    "elephant": "animal",
    "bear": "animal",
    "zebra": "animal",
    "giraffe": "animal",
    "backpack": "rucksack, bag",
    "umbrella": "parasol",
    "handbag": "purse, bag",
    "tie": "necktie",
    "suitcase": "luggage, baggage, bag",
    "frisbee": "disc",
    "skis": "",
    "snowboard": "board",
    "sports ball": "ball, baseball, football, basketball",
    "kite": "",
    "baseball bat": "bat",
    "baseball glove": "mitt",
    "skateboard": "skate board, board",
    "surfboard": "surf board, board",
    "tennis racket": "racket, racquet",
    "bottle": "",
    "wine glass": "wineglass, glass",
    "cup": "mug, teacup, glass, drink, beverage",
    "fork": "utensil, cutlery, silverware",
    "knife": "utensil, cutlery, silverware",
    "spoon": "teaspoon, utensil, cutlery, silverware",
    "bowl": "",
    "banana": "fruit, food",
    "apple": "fruit, food",
    "sandwich": "burger, hamburger, food",
    "orange": "fruit, food",
    "broccoli": "vegetable, food",
    "carrot": "vegetable, food",
    "hot dog": "hotdog, food",
    "pizza": "pizza slice, food",
    "donut": "doughnut, pastry, dessert, food",
    "cake": "cupcake, dessert, food",
    "chair": "armchair, stool, furniture",
    "couch": "sofa, furniture",
    "potted plant": "houseplant, plant",
    "bed": "furniture",
    "dining table": "table, furniture",
    "toilet": "toilet bowl",
    "tv": "television, monitor, screen, computer",
    "laptop": "computer",
    "mouse": "",
    "remote": "remote control, controller",
    "keyboard": "",
    "cell phone": "phone, cellphone, smartphone",
    "microwave": "microwave oven, appliance",
    "oven": "stove, appliance",
    "toaster": "appliance",
    "sink": "basin",
    "refrigerator": "fridge, appliance",
    "book": "",
    "clock": "",
    "vase": "",
    "scissors": "",
    "teddy bear": "teddy, stuffed animal, stuffed bear, stuffed toy",
    "hair drier": "hair dryer",
    "toothbrush": "",
}
CLASSES = tuple(_OTHER_NAMES)

_CLASSES_BY_NAME: dict[str, list[str]] = {}
for _class, _names in _OTHER_NAMES.items():
    for _name in filter(None, [_class, *_names.split(",")]):
        _CLASSES_BY_NAME.setdefault(label_key(_name), []).append(_class)


def classes_named(label: str) -> list[str]:
    """Return the classes that the longest known ending of the label's noun phrase names: "big hot dog" is no dog."""
    phrase = noun_phrase(label)
    endings = (" ".join(phrase[start:]) for start in range(len(phrase)))
    return next((_CLASSES_BY_NAME[ending] for ending in endings if ending in _CLASSES_BY_NAME), [])
