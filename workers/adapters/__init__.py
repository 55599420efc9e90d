"""Models behind the protocols that the apps define."""
