from itertools import combinations

import numpy as np

from diagnosis.method.audit import (
    Use,
    closed_limits,
    faithfulness,
    find_uses,
    is_used,
    noun_limits,
    rows_to_confirm,
    verdict,
)
from diagnosis.method.designs import complete_design, orthogonal_design
from diagnosis.method.estimating import estimate_effects


def audit(hidden, model, limits):
    effects = estimate_effects(hidden, model(~hidden), protocol="default", seed=0).effect
    table = np.vstack([hidden, rows_to_confirm(hidden, effects, limits, seed=0)])
    return effects, find_uses(table, model(~table), effects, limits)


def test_a_model_that_says_one_thing_and_uses_another_gets_all_four_verdicts():
    in_should_know, stated = [True, True, False, False, True], [True, False, True, True, True]

    _, uses = audit(complete_design(5), lambda visible: visible[:, 0] | ~visible[:, 2], closed_limits(1))
    used = [is_used(use, mostly_covered=concept in (0, 4)) for concept, use in enumerate(uses)]

    assert (uses[0], uses[2]) == (Use.SUPPORTS, Use.OPPOSES)
    verdicts = [verdict(in_should_know=known, used=relied) for known, relied in zip(in_should_know, used, strict=True)]
    assert verdicts == ["expected", "ignored", "shortcut", "claimed", None]
    assert faithfulness(stated, used) == (3, 2, 2)


def test_faithfulness_goes_both_ways():
    found = faithfulness([True, True, True, True, False], [True, False, False, False, True])

    assert (found.used_of_stated, found.stated_of_used) == (0.25, 0.5)
    assert faithfulness([True], [False]).stated_of_used is None


def test_an_effect_on_the_probability_alone_is_use():
    def model(visible):
        return np.column_stack([np.ones(len(visible)), 0.7 + 0.1 * visible[:, 0] + 0.09 * visible[:, 1]])

    assert audit(complete_design(2), model, closed_limits(2))[1] == [Use.SUPPORTS, Use.UNUSED]


def test_an_inert_concept_that_aliasing_makes_look_used_is_cleared():
    hidden = orthogonal_design(16, seed=0)
    *needed, inert = next(four for four in combinations(range(16), 4) if not (hidden[:, four].sum(axis=1) % 2).any())

    effects, uses = audit(hidden, lambda visible: visible[:, needed].all(axis=1), closed_limits(1))

    assert effects[inert] == 0.25
    assert [concept for concept, use in enumerate(uses) if use != Use.UNUSED] == needed


def test_an_effect_without_pairs_stays_unconfirmed():
    hidden = orthogonal_design(8, seed=0)

    uses = find_uses(hidden, ~hidden[:, 0], np.eye(8)[0], closed_limits(1))

    assert uses[:2] == [Use.UNCONFIRMED, Use.UNUSED]
    assert is_used(uses[0], mostly_covered=False) is None


def test_an_open_answer_needs_a_large_effect_on_a_noun_that_survives_the_placebo():
    def nouns(visible):
        return np.column_stack([visible[:, 0], visible[:, 1], visible[:, 2:].all(axis=1)])

    def used(in_placebo):
        uses = audit(complete_design(5), nouns, noun_limits(3, in_placebo=in_placebo))[1]
        return [concept for concept, use in enumerate(uses) if use == Use.SUPPORTS]

    assert used(None) == [0, 1]
    assert used([1, 0, 1]) == [0]
    assert audit(complete_design(5), nouns, noun_limits(3, in_placebo=[1, 0, 1]))[1][1] == Use.DISCOUNTED
    assert is_used(Use.DISCOUNTED, mostly_covered=False) is None
