"""Measurements of whether the method gives right answers. docs/validity.md reports them."""
