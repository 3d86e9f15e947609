"""Frozen datasets, with their formats, data card and validation database."""
