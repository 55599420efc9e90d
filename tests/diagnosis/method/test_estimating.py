import numpy as np
import pytest
from sklearn.ensemble import GradientBoostingRegressor

from benchmarks.validity.references import brute_force_effects, econml_boosted_fit, sklearn_residuals
from benchmarks.validity.simulation import simulate
from diagnosis.method import estimating
from diagnosis.method.boosting import held_out_residuals
from diagnosis.method.designs import complete_design, orthogonal_design
from diagnosis.method.estimating import Unidentifiable, boosted_fit, draw_folds, estimate_effects
from diagnosis.method.tables import interaction


def estimate(hidden, outcomes, protocol="default"):
    return estimate_effects(np.array(hidden, dtype=bool), np.array(outcomes, dtype=float), protocol=protocol, seed=0)


@pytest.mark.parametrize("concepts", range(1, 8))
def test_effects_on_a_complete_table_are_exact(concepts):
    random = np.random.default_rng(concepts)
    hidden = random.permutation(complete_design(concepts))
    outcomes = np.column_stack([random.integers(2, size=len(hidden)), random.random((len(hidden), 2))])

    effects = estimate(hidden, outcomes)

    assert effects.estimator == "exact"
    np.testing.assert_allclose(effects.effect, brute_force_effects(hidden, outcomes), atol=1e-11, rtol=0)
    assert effects.low.tolist() == effects.effect.tolist() == effects.high.tolist()


def test_a_concept_that_supports_the_answer_has_a_positive_effect_and_an_inert_one_none():
    hidden = complete_design(3)

    assert estimate(hidden, ~hidden[:, 0] | hidden[:, 1]).effect.tolist() == [0.5, -0.5, 0]


@pytest.mark.parametrize("protocol", ["default", "published"])
def test_each_outcome_gets_what_it_would_get_alone(protocol):
    hidden = orthogonal_design(9, seed=0) if protocol == "default" else complete_design(3)
    noise = np.random.default_rng(0).random(len(hidden))
    outcomes = np.column_stack([noise, np.ones(len(hidden)), ~hidden[:, 0], noise])

    together = estimate(hidden, outcomes, protocol)

    for column, outcome in enumerate(outcomes.T):
        alone = estimate(hidden, outcome, protocol)
        assert together.effect[:, column] == pytest.approx(alone.effect)
        assert together.high[:, column] == pytest.approx(alone.high)
    assert not together.low[:, 1].any()


def test_a_repeated_row_counts_once():
    hidden = orthogonal_design(9, seed=0)
    outcome = np.random.default_rng(0).random(128)
    repeated = [*range(128), *[5] * 50]

    once, again = estimate(hidden, outcome), estimate(hidden[repeated], outcome[repeated])

    assert (again.estimator, again.low) == ("joint", pytest.approx(once.low))
    assert estimate([[0], [1], [1]], [1, 1, 0]).effect.tolist() == [0.5]


@pytest.mark.parametrize(("concepts", "active", "error"), [(10, 4, 0.02), (20, 5, 0.02), (15, 15, 0.05)])
def test_simulated_models_are_measured_closely_and_no_inert_concept_is_used(concepts, active, error):
    found = simulate(concepts=concepts, active=active, models=25, seed=0)

    assert found.mean_error <= error
    assert found.coverage >= 0.9
    assert found.inert_called_used == 0
    assert found.strong_found >= 0.9


def test_a_placebo_treatment_has_no_effect():
    """Shuffling the rows of the design cuts every link to the outcome."""
    hidden, random = orthogonal_design(10, seed=0), np.random.default_rng(0)
    outcome = ~hidden[:, 0] & ~hidden[:, 1]

    real = estimate(hidden, outcome)
    placebo = estimate(hidden, np.column_stack([random.permutation(outcome) for _ in range(100)]))

    assert (real.low[:2] > 0.3).all()
    assert np.abs(placebo.effect.mean(axis=1)).max() < 0.03
    assert 0.92 < np.mean((placebo.low <= 0) & (placebo.high >= 0)) < 0.98


def test_the_trees_are_scikit_learns_where_no_splits_tie():
    random = np.random.default_rng(0)
    features = random.random((600, 5)) < 0.5
    target = (features[:, 0] & features[:, 1]) + random.normal(size=600)
    folds = draw_folds(600, seed=0, splits=1)
    trees = GradientBoostingRegressor().fit(features[folds[0]], target[folds[0]])

    residuals = held_out_residuals(features, target[:, np.newaxis], folds, seed=0)[0, ~folds[0], 0]

    np.testing.assert_allclose(residuals, (target - trees.predict(features))[~folds[0]], atol=1e-9)


def test_the_last_stage_is_econmls(monkeypatch):
    """With the same trees on both sides, so that tied splits cannot differ."""
    monkeypatch.setattr(estimating, "held_out_residuals", sklearn_residuals)
    visible, folds = ~complete_design(4)[:13], draw_folds(13, seed=0, splits=1)
    outcome = np.random.default_rng(0).random(13)

    ours = boosted_fit(visible, outcome[:, np.newaxis], folds=folds, seed=0)

    np.testing.assert_allclose(np.squeeze(ours), econml_boosted_fit(visible, outcome, folds), atol=1e-9)


def test_the_boosted_estimator_agrees_with_econml():
    random = np.random.default_rng(0)
    visible, folds = random.random((200, 5)) < 0.5, draw_folds(200, seed=0, splits=1)
    outcome = (visible[:, 0] & visible[:, 1]) + 0.1 * random.normal(size=200)

    ours = boosted_fit(visible, outcome[:, np.newaxis], folds=folds, seed=0)

    np.testing.assert_allclose(np.squeeze(ours), econml_boosted_fit(visible, outcome, folds), atol=0.002)


def test_an_unbalanced_table_gets_the_boosted_estimator():
    hidden = complete_design(5)[:26]

    effects = estimate(hidden, ~hidden[:, 2])

    assert effects.estimator == "boosted"
    assert effects.effect == pytest.approx([0, 0, 1, 0, 0], abs=0.02)


@pytest.mark.parametrize("concepts", [1, 2, 4])
def test_the_published_estimator_takes_small_complete_tables(concepts):
    hidden = complete_design(concepts)

    effects = estimate(hidden, ~hidden[:, 0], "published")

    assert effects.estimator == "boosted"
    assert effects.effect == pytest.approx(np.eye(concepts)[0], abs=0.02)


@pytest.mark.parametrize(
    ("hidden", "protocol", "reason"),
    [
        (orthogonal_design(10, seed=0), "published", "orthogonal design"),
        (np.column_stack([complete_design(6), complete_design(6)[:, :2].all(axis=1)]), "default", "predicted from"),
        (np.column_stack([complete_design(3), np.zeros(8)]), "default", "or in none"),
        (complete_design(3)[:, [0, 1, 2, 2]], "default", "cannot be told apart"),
        (complete_design(4)[:5], "default", "too few images"),
        (np.zeros((1, 0)), "default", "no concept"),
    ],
)
def test_a_table_that_cannot_identify_effects_is_refused(hidden, protocol, reason):
    with pytest.raises(Unidentifiable, match=reason):
        estimate(hidden, np.arange(len(hidden)) % 2, protocol)


def test_a_missing_outcome_is_an_error():
    with pytest.raises(ValueError, match="finite"):
        estimate(complete_design(1), [1, np.nan])


def test_interactions_tell_both_from_either():
    hidden = complete_design(3)
    first, second, third = ~hidden.T

    assert interaction(hidden, first & second, 0, 1) == 1
    assert interaction(hidden, first | second, 0, 1) == -1
    assert interaction(hidden, first & second & third, 0, 1) == 0.5
    assert interaction(hidden, first & third, 0, 1) == 0
    assert interaction(hidden, first, 0, 0) is None
    assert interaction(hidden[:-1], first[:-1], 0, 1) is None
