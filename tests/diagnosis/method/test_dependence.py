import numpy as np
import pytest
from scipy.stats import spearmanr
from sklearn.feature_selection import mutual_info_classif, mutual_info_regression
from sklearn.feature_selection._mutual_info import _compute_mi_cc

from diagnosis.method.dependence import mutual_information, spearman
from diagnosis.method.information import information_of_ranks, information_with_classes

BOTH = pytest.mark.parametrize("statistic", [spearman, mutual_information])


def correlated(count, correlation=0.7):
    x, noise = np.random.default_rng(0).normal(size=(2, count))
    return x, correlation * x + np.sqrt(1 - correlation**2) * noise


def test_the_estimate_for_classes_is_scikit_learns():
    x, y = correlated(200)
    classes = np.digitize(y[x.argsort()], [-1, 0, 1])
    classes[3] = 4
    x.sort()

    expected = [mutual_info_classif(x[:, np.newaxis], classes, n_neighbors=k, random_state=0)[0] for k in range(1, 11)]

    assert information_with_classes(x, classes) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("count", [30, 300])
def test_the_estimate_for_ranks_is_scikit_learns(count):
    x, y = correlated(count)
    ranks = y[x.argsort()].argsort().argsort()

    # The public function adds noise, which would break the ties between whole-numbered distances.
    expected = [_compute_mi_cc(np.arange(count), ranks, k) for k in range(1, 11)]

    assert information_of_ranks(ranks) == pytest.approx(expected, abs=1e-9)


def test_continuous_scores_give_the_known_information():
    x, y = correlated(1000)

    found = mutual_information(x, y, seed=0)

    assert found.low < -np.log(1 - 0.7**2) / 2 < found.high < found.low + 0.2
    assert found.value == pytest.approx(mutual_info_regression(x[:, np.newaxis], y, n_neighbors=7)[0], abs=0.04)
    assert found.p_value == 1 / 1001


def test_a_score_that_similarity_decides_gives_its_whole_entropy():
    x = np.tile([0.2, 1.0], 150)

    assert mutual_information(x, x > 0.5, seed=0).value == pytest.approx(np.log(2), abs=0.03)


def test_spearman_is_scipys_with_ties():
    x, y = correlated(120, -0.25)
    x, y = x.round(1), y > 0

    found, expected = spearman(x, y, seed=0), spearmanr(x, y)

    assert found.value == pytest.approx(expected.statistic)
    assert found.p_value == pytest.approx(expected.pvalue, abs=0.02)
    assert found.high - found.low == pytest.approx(2 * 1.96 / np.sqrt(120), rel=0.25)


def test_only_mutual_information_sees_a_dependence_without_a_trend():
    x = np.linspace(0, 1, 120)
    y = abs(x - 0.5) > 0.25

    assert mutual_information(x, y, seed=0).p_value < 0.01 < 0.5 < spearman(x, y, seed=0).p_value


@pytest.mark.parametrize("levels", [2, 1000])
def test_independent_numbers_show_no_dependence(levels):
    random = np.random.default_rng(0)

    found = [
        mutual_information(random.random(60).round(1), random.integers(levels, size=60), seed=seed)
        for seed in range(20)
    ]

    assert sum(one.p_value <= 0.05 for one in found) <= 3
    assert np.mean([one.value for one in found]) < 0.03


@BOTH
def test_the_result_depends_on_the_seed_and_not_on_the_order(statistic):
    x, y = correlated(40, 0.2)

    assert statistic(x, y, seed=1) == statistic(x[::-1], y[::-1], seed=1) != statistic(x, y, seed=2)


@BOTH
@pytest.mark.parametrize(
    ("x", "y", "reason"),
    [
        ([], [], "this run has 0"),
        (range(29), range(29), "takes 30 samples"),
        (range(30), [0.3, 0.1 + 0.2] * 15, "same score"),
        ([0.5] * 30, range(30), "same similarity"),
    ],
)
def test_too_little_data_gives_a_reason(statistic, x, y, reason):
    found = statistic(x, y, seed=0)

    assert (found.value, found.p_value) == (None, None)
    assert reason in found.reason


@BOTH
def test_one_odd_score_gives_finite_numbers(statistic):
    found = statistic(range(30), [0] * 29 + [1], seed=0)

    assert found.low <= found.value <= found.high
    assert found.p_value > 0.05
