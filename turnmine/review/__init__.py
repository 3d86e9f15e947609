"""The reviewers' queue, API and pages."""
