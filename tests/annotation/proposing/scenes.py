"""Scripted helper models."""

import numpy as np

from annotation.proposing.protocols import Detection

PERSON, SHIRT, TABLE, CUP = (10, 10, 50, 110), (12, 30, 48, 65), (70, 60, 155, 118), (100, 45, 115, 70)
KITCHEN = [("person", PERSON, 0.99), ("shirt", SHIRT, 0.9), ("table", TABLE, 0.95), ("cup", CUP, 0.9)]


class ListedDetector:
    name, revision = "listed", "1"

    def __init__(self, *found):
        self.found, self.calls = [Detection(*each) for each in found], 0

    def detect(self, pixels, labels):
        self.calls += 1
        return [each for each in self.found if each.label in labels]


class FondScorer:
    """Sees its favourite word in every image."""

    def __init__(self, word="nothing"):
        self.word = word

    def score(self, images, texts):
        return np.array([[10.0 * (self.word in text) for text in texts] for _ in images])


class TopicEmbedder:
    """Texts are alike if each has one of these words, and otherwise unrelated."""

    def __init__(self, *words):
        self.words = words

    def embed(self, texts):
        axes = [0 if any(word in text for word in self.words) else index + 1 for index, text in enumerate(texts)]
        return np.eye(len(texts) + 1)[axes]
