from functools import cache
from importlib.metadata import version

_LIBRARIES = ("diavlo", "torch", "transformers", "sentence-transformers", "econml", "scikit-learn", "numpy", "pillow")


@cache
def library_versions() -> dict[str, str]:
    return {name: version(name) for name in _LIBRARIES}
