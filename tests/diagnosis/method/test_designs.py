from itertools import combinations

import numpy as np
import pytest

from diagnosis.method.designs import choose_design, complete_design, confirmation_rows, orthogonal_design
from diagnosis.method.tables import is_balanced, is_complete, paired_differences


@pytest.mark.parametrize("concepts", [1, 2, 7, 8, 10, 20, 33, 63, 64])
def test_a_design_starts_unoccluded_is_balanced_and_repeats_no_row(concepts):
    hidden = choose_design(concepts, protocol="default", seed=3)

    assert hidden.dtype == bool
    assert hidden.shape == np.unique(hidden, axis=0).shape == (min(128, 2**concepts), concepts)
    assert not hidden[0].any()
    assert is_balanced(hidden)
    assert is_complete(hidden) == (concepts <= 7)


def words_of_length_four(hidden):
    return sum(
        not np.bitwise_xor.reduce(hidden[:, four], axis=1).any() for four in combinations(range(hidden.shape[1]), 4)
    )


def test_no_pair_of_concepts_leaks_into_an_effect():
    signs = np.where(orthogonal_design(20, seed=0), -1, 1)

    assert not np.einsum("ri,rj,rk->ijk", signs, signs, signs).any()


def test_columns_are_chosen_for_little_aliasing():
    assert [words_of_length_four(orthogonal_design(concepts, seed=0)) for concepts in (8, 9, 10)] == [0, 0, 1]
    # Twenty columns at random have 79 on average, and no choice has fewer than 64.
    assert words_of_length_four(orthogonal_design(20, seed=0)) < 70


def test_designs_are_seeded():
    for protocol in ("default", "published"):
        first, again, other = (choose_design(12, protocol=protocol, seed=seed) for seed in (1, 1, 2))
        assert np.array_equal(first, again)
        assert not np.array_equal(first, other)


def test_the_published_design_takes_up_to_a_hundred_subsets_of_each_size():
    hidden = choose_design(10, protocol="published", seed=0)

    assert np.bincount(np.unique(hidden, axis=0).sum(axis=1)).tolist() == [1, 10, 45, *[100] * 5, 45, 10, 1]
    assert not hidden[0].any()
    assert np.array_equal(choose_design(8, protocol="published", seed=0), complete_design(8))


@pytest.mark.parametrize("concepts", [0, 65])
def test_too_few_or_too_many_concepts_are_refused(concepts):
    with pytest.raises(ValueError, match="1 to 64 concepts"):
        choose_design(concepts, protocol="default", seed=0)


def test_confirmation_rows_make_pairs_that_differ_in_one_concept():
    hidden = orthogonal_design(12, seed=0)

    table = np.vstack([hidden, confirmation_rows(hidden, 4, seed=0)])

    assert len(np.unique(table, axis=0)) == 128 + 16
    assert paired_differences(table, ~table, 4).tolist() == [np.eye(12)[4].tolist()] * 16
    assert len(confirmation_rows(table, 4, seed=0)) == len(confirmation_rows(complete_design(3), 0, seed=0)) == 0
