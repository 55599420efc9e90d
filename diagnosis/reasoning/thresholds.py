"""The figures that stages decide by. Builds and evaluations record them, and docs/reasoning.md gives the reasons."""

SURE_OF_KIND = 0.95
"""From this probability that a question needs no reasoning, it is left out. One kept in doubt only costs time."""

DETECTOR_SHARE = 0.3
"""Of the profile's threshold. An object that a model has named needs less proof than a region to be hidden."""

LEAST_FIT = -10.0
"""The image-text score, in log-odds, that keeps a claim. `python -m benchmarks.reasoning grounding` measures it."""

ATTRIBUTION = 0.22
"""The score that an element must pass. `python -m benchmarks.reasoning calibrate` derives it."""
