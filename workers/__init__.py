"""Celery tasks and model adapters."""
