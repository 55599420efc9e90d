"""The one engine for all background work."""
