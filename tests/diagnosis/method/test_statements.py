import pytest
from hypothesis import given
from hypothesis import strategies as st

from diagnosis.method.statements import Statement, grounded, parse_statements
from diagnosis.method.words import noun_key

CUP = Statement("cup", "on", "table")
KEYED = "(Entity: cup, Relationship: on, Entity: table)"


@pytest.mark.parametrize(
    "text",
    [
        KEYED,
        *(f"{bullet}{KEYED}" for bullet in ("- ", "* ", "• ", "12. ", "1) ", "(1) ", "1. *", "Triplet 1: ")),
        f"Here they are:\r\n\r\n```\r\n{KEYED}.\r\n```",
        f"{KEYED}\n{KEYED.upper()}",
        "(**Entity:** The Cup, **Relationship**: on, **Entity:** a table)",
        "(Entity 1: cup; Relation: on; Entity 2: table)",
        "(Subject: cup, Predicate: on, Object: table)",
        "- Entity: cup, Relationship: on, Entity: table",
        "(Entity: cup, Relationship: on, table)",
        "* (Cup, on, Table)",
        '("cup", "on", "table")',
        "('cup', 'on', 'table')",
        "(cup, on, table) because it rests there (I think, but, well)",
    ],
)
def test_a_triplet_is_read_however_it_is_dressed(text):
    assert parse_statements(text) == [CUP]


@pytest.mark.parametrize(
    "text",
    [
        "* (Cup, stands)",
        "* (cup, on, table, indoors)",
        "* (Entity: cup, Relationship: on, Entity: tab",
        "* (Entity: cup, Relationship: on)",
        "* (Entity: cup, Relationship: , Entity: table)",
        "* (Entity: cup, Entity: plate, Entity: table)",
        "* (Entity: cup, Relationship: on, Entity: None)",
        "* The cups come in three colours (red, black, white).",
        "* cups, plates, forks",
        "(10, 20, 30)",
        "(Entity: a, Relationship: r, Entity: b)",
        "(Entity, Relationship, Entity)",
        "(Entity: The image, Relationship: shows, Entity: cup)",
        "(cup, is in, the picture)",
        "(photo, depicts, cup)",
        f"(cup, on, {'table ' * 50})",
        "\u200b",
    ],
)
def test_nothing_is_invented(text):
    assert parse_statements(text) == []


def test_a_picture_in_the_scene_is_a_concept():
    assert parse_statements("(picture, hanging on, wall)") == [("picture", "hanging on", "wall")]


def test_several_triplets_may_share_a_line():
    assert parse_statements(f"{KEYED}, (cat, under, table)") == [CUP, ("cat", "under", "table")]


def test_commas_quotes_and_brackets_may_be_part_of_a_concept():
    text = '(sign, says, "Stop, please")\n(Entity: man (left), Relationship: holds, Entity: big, red "OPEN" sign)'

    assert parse_statements(text) == [
        ("sign", "says", "stop, please"),
        ("man (left)", "holds", 'big, red "open" sign'),
    ]


def test_a_cut_off_reply_loses_only_its_unfinished_line():
    assert parse_statements(f"{KEYED}\nEntity: cat, Relationship: on, Entity: ma", cut_off=True) == [CUP]
    assert parse_statements(KEYED, cut_off=True) == [CUP]


@given(st.text('(),": \nabEntity*1.'))
def test_every_phrase_comes_from_the_text(text):
    for statement in parse_statements(text):
        assert all(phrase and phrase in " ".join(text.replace("**", "").lower().split()) for phrase in statement)


def test_only_statements_that_the_rationale_names_are_kept():
    statements = [Statement("dog", "chasing", "red ball"), Statement("small cup of tea", "near", "pot")]

    assert grounded(statements, "* Two cups stand by a red hotdog.") == statements[1:]
    assert grounded(statements, " ") == statements


def test_the_prompts_example_needs_both_of_its_concepts_named():
    example = Statement("dog", "chasing", "ball")

    assert grounded([example], "A dog lies on the street.", examples=[example]) == []
    assert grounded([example], "", examples=[example]) == []
    assert grounded([example], "The dog runs after a ball.", examples=[example]) == [example]


@pytest.mark.parametrize(
    "forms",
    [
        "dog,dogs,dog's",
        "bus,buses",
        "glass,glasses",
        "box,boxes",
        "puppy,puppies",
        "cookie,cookies",
        "tie,ties",
        "shoe,shoes",
        "horse,horses",
        "bench,benches",
        "tomato,tomatoes",
        "man,men",
        "knife,knives",
        "ski,skis",
        "tv,tvs",
        "menu,menus",
        "policeman,policemen",
    ],
)
def test_a_noun_shares_its_key_with_its_plural(forms):
    assert len({noun_key(form) for form in forms.split(",")}) == 1


def test_different_nouns_keep_different_keys():
    words = ["car", "care", "plan", "plane", "can", "cane", "to", "toe", "toy", "gas", "is", "i"]

    assert len({noun_key(word) for word in words}) == len(words)


def test_a_rationale_names_a_concept_however_its_accents_are_stored():
    said = [Statement("caf\u00e9", "on", "corner")]

    assert grounded(said, "There is a cafe\u0301.") == said
