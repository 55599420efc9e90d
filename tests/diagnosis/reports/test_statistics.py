import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from diagnosis.method.behaviour import Comparison, Thresholds, label_behaviour, needs_contradiction_check
from diagnosis.method.statements import Statement
from diagnosis.reports import intervals
from diagnosis.reports.patterns import patterns_of
from diagnosis.reports.previews import LABELS, Preview
from diagnosis.reports.wording import percent

tenths = st.integers(0, 10).map(lambda number: number / 10)


@given(
    st.lists(st.tuples(tenths, st.integers(1, 3), st.integers(1, 3), st.sampled_from([None, False, True])), min_size=1),
    st.tuples(tenths, tenths).map(sorted),
    st.sampled_from(["default", "published"]),
)
def test_a_preview_labels_as_the_method_does(rows, limits, protocol):
    rule = {"thresholds": Thresholds(*limits), "protocol": protocol}
    similarity, said, wanted, contradicted = np.array(rows, float).T
    preview = Preview(similarity, said > wanted, contradicted, protocol=protocol)

    expected = [label_behaviour(Comparison(*row[:3]), contradicted=bool(row[3]), **rule).behaviour for row in rows]
    assert [LABELS[code] for code in preview.labels(rule["thresholds"])] == expected
    assert list(preview.counts(*limits)) == [expected.count(label) for label in LABELS[:3]]
    unchecked = [row[3] is None and needs_contradiction_check(Comparison(*row[:3]), **rule) for row in rows]
    assert preview.unchecked(limits[1]) == sum(unchecked)


@pytest.mark.parametrize(("count", "total"), [(0, 5), (1, 1), (17, 40), (9999, 10_000)])
def test_a_shares_interval_is_wilsons(count, total):
    assert intervals.share(count, total).interval == pytest.approx(
        tuple(stats.binomtest(count, total).proportion_ci(method="wilson"))
    )


@pytest.mark.parametrize("chances", [(0.02, 0.9, 0.08), (0.2, 0.5, 0.3)])
def test_paired_shares_cover_the_true_difference(chances):
    draws = np.random.default_rng(0).choice([-1, 0, 1], size=(1000, 30), p=chances)
    found = [intervals.paired_shares(draw) for draw in draws]

    assert 0.93 <= np.mean([each.low <= chances[2] - chances[0] <= each.high for each in found]) < 1
    assert np.mean([each.high - each.low for each in found]) < 0.52


@pytest.mark.parametrize(
    ("said", "pattern"),
    [
        ("young men|ride|a surfboard", "same"),
        ("surfboard|being ridden by|man", "same"),
        ("wave|next to|man", "same"),
        ("surfboard|riding|man", "reversed"),
        ("surfboard|part of|man", "other-relation"),
        ("man|is|tall", "describing"),
        ("surfboard|has color|orange", "describing"),
        ("sky|is|blue", "same"),
        ("sky|is|cloudy", ""),
        ("man|wearing|wetsuit", ""),
    ],
)
def test_patterns(said, pattern):
    wanted = [
        Statement("man", "riding", "surfboard"),
        Statement("man", "next to", "wave"),
        Statement("sky", "is", "blue"),
    ]

    assert patterns_of([Statement(*said.split("|"))], wanted) == [pattern]


def test_a_percentage_never_rounds_some_to_none_or_most_to_all():
    assert [percent(each) for each in (0, 0.004, 0.125, 0.375, 0.996, 1)] == ["0%", "<1%", "13%", "38%", ">99%", "100%"]
