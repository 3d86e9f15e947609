"""Presidio and the NER model. This is the slow part, so ask through `findings`, which remembers."""
