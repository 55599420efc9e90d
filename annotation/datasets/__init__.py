"""Samples, their images, and the vocabulary of labels."""
