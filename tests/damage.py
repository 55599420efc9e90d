"""Hypothesis strategies that spoil a good input a little, which reaches deeper than random input does."""

from copy import deepcopy

from hypothesis import strategies as st

_ODD = st.sampled_from(
    [
        None,
        True,
        0,
        -1,
        1.5,
        10**30,
        1e308,
        float("nan"),
        "",
        " ",
        "²",
        "a\0b",
        "\ud800",
        "x" * 300,
        [],
        {},
        [[]],
        [None],
    ]
)
_ANYTHING = (
    _ODD | st.lists(_ODD, max_size=4) | st.dictionaries(st.sampled_from(["id", "name", "x", "0"]), _ODD, max_size=2)
)


def _places(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from _places(value[key])


@st.composite
def damaged_values(draw, good):
    """JSON with one or two values replaced or removed, at any depth."""
    value = deepcopy(good)
    for _ in range(draw(st.integers(1, 2))):
        if places := list(_places(value)):
            holder, key = places[draw(st.integers(0, len(places) - 1))]
            if draw(st.integers(0, 5)) == 5:
                del holder[key]
            else:
                holder[key] = deepcopy(draw(_ANYTHING))
    return value


@st.composite
def damaged_bytes(draw, good):
    """A file with some bytes overwritten, added or cut out."""
    content = bytearray(good)
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(content)))
        new = draw(st.binary(max_size=4) | st.sampled_from([b'"', b",", b"\n", b"\r", b"\0", b"[", b"\xff\xff"]))
        content[start : start + draw(st.sampled_from([len(new), len(new), 0, 20, len(content)]))] = new
    return bytes(content)
