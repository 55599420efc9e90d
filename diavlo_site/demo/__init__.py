"""A small dataset to try DiaVLo on.

The photos ship with scikit-image, and each sample credits its own. The SKs and candidates are model-labelled.
"""
