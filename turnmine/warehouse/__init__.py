"""Live systems: the history pull, schema snapshots, glossaries and replay."""
