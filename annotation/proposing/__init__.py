"""Candidate triplets made from an image and its question."""
