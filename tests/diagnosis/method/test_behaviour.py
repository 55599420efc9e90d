import numpy as np
import pytest

from diagnosis.method.behaviour import (
    Comparison,
    Thresholds,
    behaviour_shares,
    chance_comparisons,
    compare,
    label_behaviour,
    match_statements,
    needs_contradiction_check,
)

DEFAULT = {"thresholds": Thresholds(), "protocol": "default"}
PUBLISHED = {"thresholds": Thresholds(), "protocol": "published"}


def test_the_order_of_matching_is_fixed_at_the_start():
    cosines = np.array([[0.8, 0.1, 0.2], [0.9, 0.0, 0.0], [0.0, 0.3, 0.7]])

    # The first row goes second on its 0.8, although that column is taken by then.
    assert match_statements(cosines) == [(1, 0, 0.9), (0, 2, 0.2), (2, 1, 0.3)]
    assert cosines[1, 0] == 0.9


def test_negative_cosines_count_as_zero():
    assert compare(np.array([[0.6, -0.1], [0.5, -0.3]]), protocol="default").similarity == 0.3


def test_only_the_published_protocol_counts_unmatched_statements():
    all_three_and_seven_more = np.eye(10, 3)

    ours, theirs = (compare(all_three_and_seven_more, protocol=name) for name in ("default", "published"))

    assert (ours.similarity, label_behaviour(ours, **DEFAULT).behaviour) == (1, "expanded")
    assert (theirs.similarity, label_behaviour(theirs, **PUBLISHED).behaviour) == (0.3, "divergent")
    assert compare(np.eye(3, 10), protocol="published") == compare(np.eye(3, 10), protocol="default")


@pytest.mark.parametrize(
    ("comparison", "ours", "theirs"),
    [
        ((0.349, 2, 2), ("divergent", None), "divergent"),
        ((0.35, 2, 2), ("expanded", None), "expanded"),
        ((0.749, 2, 2), ("expanded", None), "expanded"),
        ((0.75, 2, 2), ("aligned", "fully"), "aligned"),
        ((0.75, 1, 2), ("aligned", "partially"), "aligned"),
        ((0.8, 5, 4), ("expanded", None), "aligned"),
    ],
)
def test_labels(comparison, ours, theirs):
    comparison = Comparison(*comparison)

    assert label_behaviour(comparison, **DEFAULT) == ours
    assert label_behaviour(comparison, **PUBLISHED) == (theirs, None)
    assert needs_contradiction_check(comparison, **DEFAULT) == (ours[0] == "aligned")
    assert not needs_contradiction_check(comparison, **PUBLISHED)


def test_a_contradiction_makes_an_aligned_sample_expanded():
    assert label_behaviour(Comparison(0.93, 1, 1), **DEFAULT, contradicted=True).behaviour == "expanded"
    assert label_behaviour(Comparison(0.93, 1, 1), **PUBLISHED, contradicted=True).behaviour == "aligned"


def test_bad_arguments_are_refused():
    with pytest.raises(ValueError, match="no higher"):
        Thresholds(divergent=0.8, aligned=0.5)
    with pytest.raises(ValueError, match="at least one"):
        compare(np.empty((0, 3)), protocol="default")
    with pytest.raises(ValueError, match="not 'paper'"):
        compare(np.eye(2), protocol="paper")


def chance_shares(samples):
    return behaviour_shares(chance_comparisons(samples, samples, protocol="default", seed=0), **DEFAULT)


def test_chance_never_sets_a_sample_against_itself():
    samples = list(np.eye(60)[:, np.newaxis])

    assert chance_shares(samples) == {"aligned": 0, "expanded": 0, "divergent": 1}
    assert chance_shares(samples[:1]) is None


def test_chance_reflects_how_alike_the_samples_are():
    samples = list(np.eye(2)[[0, 0, 0, 1], np.newaxis])

    assert chance_shares(samples)["aligned"] == 6 / 12


def test_chance_is_seeded_and_grows_no_faster_than_the_run():
    samples = list(np.random.default_rng(0).random((2500, 1, 2)) / 2)

    first, again, other = (chance_comparisons(samples, samples, protocol="default", seed=seed) for seed in (1, 1, 2))

    assert len(first) == 2500
    assert first == again != other
