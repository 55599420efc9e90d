from dataclasses import replace

import pytest

from diagnosis.inference.explaining import Question, explain
from diagnosis.inference.pictures import picture_of
from diagnosis.inference.probabilities import answer_span
from diagnosis.inference.prompts import Prompts
from diagnosis.inference.protocols import ModelChoice, Reply, Token
from tests.planted import PlantedModel, scene

pytestmark = pytest.mark.django_db


class Scripted(PlantedModel):
    def __init__(self, script):
        super().__init__()
        self.script = script

    def reply_to(self, request):
        return Reply(self.script.get(request.turns[-1], "Yes"))


def explained(script, prompts=Prompts()):  # noqa: B008
    model = Scripted(script).open(ModelChoice("scripted"))
    [explanation] = explain(model, [Question("Well?", picture_of(scene, size=None), True)], prompts, lambda: None)
    return explanation


def said(explanation):
    return [(str(each.statement), each.route) for each in explanation.really_know]


@pytest.mark.parametrize(
    "echo",
    [
        "(Entity: a, Relationship: r, Entity: b)",
        "(A, B, r)",
        "(cup, r, b)",
        "(a, on, cup)",
        "(A: A cup, r: A cup, r: A cup)",
    ],
)
def test_the_template_never_becomes_a_really_know(echo):
    assert said(explained({Prompts.rationale: "There is a cup.", Prompts.structuring: echo})) == []


def test_an_edited_prompts_example_never_becomes_a_really_know():
    example = "(Entity: dog, Relationship: chasing, Entity: ball)"
    prompts = replace(Prompts(), structuring=f"Write triplets like {example}")

    assert said(explained({Prompts.rationale: "There is a dog.", prompts.structuring: example}, prompts)) == []


def test_without_triplets_each_sentence_is_asked_and_held_to_its_own_words():
    explanation = explained(
        {
            Prompts.rationale: "A man sits on a bench. He is holding a cup. A kite is in the sky.",
            "A man sits on a bench.": "(man, sits on, bench)",
            "The man is holding a cup.": "(man, holding, cup)",
            "A kite is in the sky.": "(heron, standing in, pond)",
        }
    )

    assert said(explanation) == [("man sits on bench", "sentence"), ("man holding cup", "sentence")]


def test_a_rationale_that_says_nothing_is_asked_for_again():
    explanation = explained(
        {Prompts.rationale_again: "A cup is on the table.", Prompts.structuring: "(cup, on, table)"}
    )

    assert said(explanation) == [("cup on table", "free-form")]
    assert explanation.turns[2:4] == (Prompts.rationale_again, "A cup is on the table.")


def test_text_that_a_database_cannot_hold_is_mended():
    assert explained({"Well?": "a\x00b\ud800"}).replies[0].text == "a\ufffdb?"


@pytest.mark.parametrize(
    ("pieces", "kind", "spelling"),
    [
        ([" Answer", ":", " B"], "choice", [" B"]),
        (["A", "nswer", ":", " A", "."], "choice", [" A"]),
        (["B", ".", " dog"], "choice", ["B"]),
        ([" Bath", "room", "."], "short", [" Bath", "room"]),
        (["A", " hot", " dog", "."], "short", [" hot", " dog"]),
    ],
)
def test_a_probability_is_that_of_the_tokens_which_spell_the_answer(pieces, kind, spelling):
    reply = Reply("".join(pieces), False, [Token(piece, piece, 0.0) for piece in pieces])

    span = answer_span(reply, kind=kind, choices=["cat", "dog"])

    assert list(span.target[span.start :]) == spelling


def test_a_probability_that_an_endpoint_did_not_tell_is_unknown_unless_negligible():
    span = answer_span(Reply("hot dog", False, [Token(1, "hot", 0), Token(2, " dog", 0)]), kind="short", choices=[])

    assert span.probability([-1.0, -1.0]) == pytest.approx(0.1353, abs=1e-4)
    assert span.probability([-1.0]) is None
    assert span.probability([-8.0]) == pytest.approx(0, abs=1e-3)
