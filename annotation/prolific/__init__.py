"""Recruiting and paying participants through Prolific."""
