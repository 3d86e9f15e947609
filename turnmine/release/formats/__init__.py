"""The same sessions in the layouts that buyers' tools read."""
