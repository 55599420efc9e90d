"""Runs: one model diagnosed on one dataset."""
