"""Scoring a model's reasoning against causal graphs."""
