"""Statements become sessions, threads and labelled turns."""
