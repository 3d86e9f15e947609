"""Rewrites questions, errors and identifiers, given the findings in them. Nothing here runs the model."""
