import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.graphs.triplets import box_area, box_iou
from diagnosis.method.regions import (
    NOBODY,
    is_mostly_covered,
    merge_concepts,
    occlude,
    occlude_box,
    own_shares,
    ownership_map,
    placebo_region,
    region_iou,
)

boxes = st.builds(
    lambda x, y, width, height: (x, y, x + width, y + height),
    *[st.integers(0, 30)] * 2,
    *[st.integers(1, 20)] * 2,
)


def owners_of(concepts, width=50, height=50):
    return ownership_map(merge_concepts(concepts), width=width, height=height)


@given(boxes, boxes)
def test_the_overlap_of_single_boxes_is_their_iou(first, second):
    assert region_iou([first, first], [second]) == pytest.approx(box_iou(first, second))


def test_concepts_on_one_region_are_one_factor():
    factors = merge_concepts(
        {
            "bike": [(0, 0, 100, 100)],
            "person": [(0, 0, 100, 100), (200, 0, 300, 100)],
            "unlocated": [],
            "motorcycle": [(0, 0, 50, 90), (50, 0, 100, 90)],
        }
    )

    assert [factor.names for factor in factors] == [("bike", "motorcycle"), ("person",)]
    assert len(factors[0].boxes) == 3


def test_a_hat_and_its_wearer_can_each_be_hidden_alone():
    owners = owners_of({"person": [(10, 0, 30, 40)], "hat": [(15, 0, 25, 5)]})
    photo = np.full((50, 50, 3), 200, dtype=np.uint8)

    no_person, no_hat = occlude(photo, owners, [True, False]), occlude(photo, owners, [False, True])

    assert no_person.dtype == np.uint8
    assert (no_person[:5, 15:25] == 200).all()
    assert (no_person == 0).sum() == 3 * (800 - 50)
    assert np.array_equal(no_hat, occlude_box(photo, (15, 0, 25, 5)))
    assert np.array_equal(occlude(photo, owners, [False, False]), photo)
    assert (photo == 200).all()


@given(st.lists(boxes, min_size=1, max_size=5, unique=True))
def test_each_pixel_goes_to_the_smallest_box_in_any_order(drawn):
    factors = merge_concepts({f"concept {number}": [box] for number, box in enumerate(drawn)})
    owners = ownership_map(factors, width=50, height=50)
    backwards = ownership_map(factors[::-1], width=50, height=50)

    assert np.array_equal(owners, np.where(backwards == NOBODY, NOBODY, len(factors) - 1 - backwards))
    for y, x in np.ndindex(10, 10):
        over = [box for box in drawn if box[0] <= 5 * x < box[2] and box[1] <= 5 * y < box[3]]
        smallest = {box for box in over if box_area(box) == min(map(box_area, over))}
        owner = owners[5 * y, 5 * x]
        assert smallest & set(factors[owner].boxes) if over else owner == NOBODY


def test_a_shared_box_goes_to_the_concept_that_has_no_other():
    owners = owners_of({"person": [(0, 0, 10, 10), (20, 0, 30, 10)], "woman": [(0, 0, 10, 10)]})

    assert (owners[5, 5], owners[5, 25]) == (1, 0)


def test_boxes_cover_every_pixel_they_touch_and_stop_at_the_edges():
    assert (owners_of({"dot": [(3.2, 3.2, 3.4, 4.1)]}) == 0).sum() == 2
    assert (owners_of({"corner": [(-5, 45, 5, 70)]}) == 0).sum() == 25


def test_a_concept_left_with_under_a_quarter_is_flagged():
    factors = merge_concepts({"plate": [(0, 0, 10, 10)], "pizza": [(0, 0, 10, 8)], "outside": [(60, 60, 70, 70)]})

    shares = own_shares(factors, ownership_map(factors, width=50, height=50))

    assert shares == [0.2, 1, 0]
    assert [is_mostly_covered(share) for share in (*shares, 0.25)] == [True, False, True, False]


@given(st.lists(boxes, min_size=1, max_size=4), st.integers(0, 99))
def test_the_placebo_is_of_like_size_and_touches_no_concept(drawn, seed):
    owners = owners_of({str(box): [box] for box in drawn}, width=80)

    region = placebo_region(owners, seed=seed)

    x0, y0, x1, y1 = map(int, region)
    assert (owners[y0:y1, x0:x1] == NOBODY).sum() == box_area(region)
    areas = np.unique(owners[owners != NOBODY], return_counts=True)[1]
    assert 0.5 <= box_area(region) / np.median(areas) <= 1.5
    assert region == placebo_region(owners, seed=seed)


def test_the_placebo_moves_with_the_seed_and_is_missing_where_none_fits():
    assert len({placebo_region(owners_of({"cup": [(0, 0, 9, 9)]}), seed=seed) for seed in range(5)}) == 5
    assert placebo_region(owners_of({"wall": [(0, 0, 50, 45)]}), seed=0) is None
    assert placebo_region(owners_of({}), seed=0) is None
