"""Cues from two boxes, the subject's first. Each is from 0 to 1, and none depends on the image's size."""

from annotation.graphs.triplets import Box, box_area


def inside(a: Box, b: Box) -> float:
    return _ramp(_covered(a, b), 0.6, 0.95) * (box_area(a) < box_area(b))


def around(a: Box, b: Box) -> float:
    return inside(b, a)


def stands_on(a: Box, b: Box) -> float:
    """The foot of `a` is in `b`, or just short of it."""
    foot = (a[0], a[3] - 0.1 * _height(a), a[2], a[3] + 0.1 * _height(a))
    return _ramp(_covered(foot, b), 0.05, 0.5)


def rests_on(a: Box, b: Box) -> float:
    return stands_on(a, b) * _ramp(box_area(b) / box_area(a), 0.8, 2) * _ramp((b[3] - a[3]) / _height(b), -0.1, 0.1)


def sits_on(a: Box, b: Box) -> float:
    """Half the way down `a` or lower, it meets `b`."""
    lap = (a[0], a[1] + 0.45 * _height(a), a[2], a[1] + 0.85 * _height(a))
    return _ramp(_covered(lap, b), 0.2, 0.7) * _ramp((b[3] - _middle(a)) / _height(a), 0, 0.2)


def astride(a: Box, b: Box) -> float:
    return sits_on(a, b) * _ramp((b[1] - a[1]) / _height(a), -0.05, 0.15)


def underfoot(a: Box, b: Box) -> float:
    """`b` is at the feet of `a`."""
    return _ramp(_abreast(a, b), 0.2, 0.7) * _ramp(abs(_middle(b) - a[3]) / _height(a), 0.35, 0.15)


def in_reach(a: Box, b: Box) -> float:
    """`b` is small beside `a`, touches it, and is above its feet."""
    reach = (a[0] - 0.1 * _width(a), a[1] - 0.1 * _height(a), a[2] + 0.1 * _width(a), a[3] - 0.15 * _height(a))
    return _ramp(_covered(b, reach), 0.05, 0.5) * _ramp(box_area(b) / box_area(a), 2, 0.8)


def over(a: Box, b: Box) -> float:
    return _ramp(_abreast(a, b), 0.3, 0.8) * _ramp((b[1] - _middle(a)) / _height(a), -0.3, 0.2)


def under(a: Box, b: Box) -> float:
    return over(b, a) * _ramp(_gap(a, b), 0.5, 0)


def beside(a: Box, b: Box) -> float:
    level = _ramp(abs(a[3] - b[3]) / max(_height(a), _height(b)), 0.7, 0.15)
    alike = _ramp(min(_height(a), _height(b)) / max(_height(a), _height(b)), 0.1, 0.5)
    return level * alike * _ramp(_gap(a, b), 1, 0.1) * _ramp(max(_covered(a, b), _covered(b, a)), 1, 0.5)


def nearer(a: Box, b: Box) -> float:
    """They overlap, and `a` reaches lower in the frame."""
    overlap = max(_covered(a, b), _covered(b, a))
    return _ramp(overlap, 0, 0.3) * _ramp((a[3] - b[3]) / _height(a), 0.05, 0.3)


def farther(a: Box, b: Box) -> float:
    return nearer(b, a)


def layout(a: Box, b: Box) -> str:
    """Name the arrangement coarsely enough for a few curated graphs to say something about each."""
    if max(_covered(a, b), _covered(b, a)) > 0.8:
        return "inside" if box_area(a) < box_area(b) else "around"
    if _gap(a, b) > 1:
        return "apart"
    rise = (_middle(b) - _middle(a)) / max(_height(a), _height(b))
    return "level" if abs(rise) < 0.25 else "higher" if rise > 0 else "lower"


def union(a: Box, b: Box) -> Box:
    return (min(a[0], b[0]), min(a[1], b[1]), max(a[2], b[2]), max(a[3], b[3]))


def _ramp(value: float, none: float, full: float) -> float:
    return min(1.0, max(0.0, (value - none) / (full - none)))


def _covered(a: Box, b: Box) -> float:
    return box_area((max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3]))) / box_area(a)


def _abreast(a: Box, b: Box) -> float:
    return (min(a[2], b[2]) - max(a[0], b[0])) / min(_width(a), _width(b))


def _gap(a: Box, b: Box) -> float:
    """The space between them, in units of their size."""
    return max(0, a[0] - b[2], b[0] - a[2], a[1] - b[3], b[1] - a[3]) / (box_area(a) * box_area(b)) ** 0.25


def _width(box: Box) -> float:
    return box[2] - box[0]


def _height(box: Box) -> float:
    return box[3] - box[1]


def _middle(box: Box) -> float:
    return (box[1] + box[3]) / 2
