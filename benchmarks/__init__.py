"""Measurements of speed and validity."""
