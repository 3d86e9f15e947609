"""The auditor's tools: trace a turn to its source, forget a person or a value."""
