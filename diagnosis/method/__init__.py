"""The mathematics of a diagnosis, as pure functions.

`estimating`, `boosting`, `dependence` and `nouns` load heavy libraries, so only workers import them.
"""
