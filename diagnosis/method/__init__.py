"""The mathematics of a diagnosis, as pure functions.

Only workers import `estimating`, `boosting`, `dependence`, `information` and `nouns`, which load heavy libraries.
"""
