"""Counting what one address does. Each web process counts for itself."""

from django.core.cache import cache
from django.http import HttpRequest

WINDOW_SECONDS = 600


def too_many(request: HttpRequest, action: str, limit: int) -> bool:
    """Count this request, and tell whether its address has passed the limit within the window."""
    key = f"{action}:{request.META.get('REMOTE_ADDR')}"
    cache.add(key, 0, WINDOW_SECONDS)
    try:
        return cache.incr(key) > limit
    except ValueError:  # The window has just ended.
        return False
