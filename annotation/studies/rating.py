"""What raters are asked about a causal graph: four criteria at three levels, each a statement to agree with."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from rest_framework import serializers

from annotation.graphs.causal.values import Attribute, CausalGraph, Relation, Thing
from annotation.studies.models import Rating

_WORDINGS = {
    Rating.Criterion.CORRECTNESS: "These {} are all true of the photo.",
    Rating.Criterion.RELEVANCE: "These {} all help to answer the question.",
    Rating.Criterion.SUFFICIENCY: "These are all the {} that the answer needs.",
    Rating.Criterion.ASSUMPTION: "The assumptions lead convincingly from these {} to the answer.",
}


class Statement(NamedTuple):
    level: str
    criterion: str

    @property
    def key(self) -> str:
        return f"{self.level}-{self.criterion}"

    @property
    def text(self) -> str:
        if self == (Rating.Level.OBJECTS, Rating.Criterion.CORRECTNESS):
            return "These objects are all in the photo."
        return _WORDINGS[Rating.Criterion(self.criterion)].format(self.level)


class RatingValue(serializers.Serializer[Any]):
    score = serializers.ChoiceField(Rating.Score.values, allow_null=True)


def statements_about(graph: CausalGraph) -> list[Statement]:
    """Nothing is asked about a level that the graph lacks, nor about assumptions if it has none."""
    criteria = [each for each in Rating.Criterion.values if graph.assumptions or each != Rating.Criterion.ASSUMPTION]
    return [
        Statement(level, criterion) for level in Rating.Level.values if getattr(graph, level) for criterion in criteria
    ]


def rating_sheet(graph: CausalGraph, statements: Sequence[Statement]) -> dict[str, Any]:
    """What the rating page shows."""
    levels = [
        {
            "name": level,
            "elements": [graph.wording(each) for each in getattr(graph, level)],
            "statements": [each for each in statements if each.level == level],
        }
        for level in dict.fromkeys(each.level for each in statements)
    ]
    return {"graph": graph, "levels": levels, "scores": Rating.Score.choices}


def practice_sheet() -> dict[str, Any]:
    """A graph of img/tutorial.svg with two faults, which js/studies/rating-tutorial.js teaches people to find."""
    mug, book = Thing("mug", (286, 232, 384, 322)), Thing("book", (430, 276, 590, 322))
    table, clock = Thing("table", (130, 318, 670, 560)), Thing("clock", (590, 56, 700, 166))
    relations = [Relation(mug, "on", table), Relation(book, "on", table)]
    assumption = "People who leave a mug and a book on a table have been sitting there."
    graph = CausalGraph.of([mug, table, book, clock, Attribute(mug, "blue"), *relations, assumption])
    asked: Collection[str] = (
        *("objects-correctness", "objects-relevance", "attributes-correctness"),
        *("relations-sufficiency", "relations-assumption"),
    )
    statements = [each for each in statements_about(graph) if each.key in asked]
    return {**rating_sheet(graph, statements), "question": "Has someone been using this table?", "answer": "Yes"}
