"""Logs in any vendor's layout become statements, each with its person and its kind of traffic."""
