"""Triplets: candidates, and the SHOULD-KNOWs in their versions."""
