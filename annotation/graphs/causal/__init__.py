"""Causal graphs: what in a photo bears on a question, and the assumptions that lead from there to the answer."""
