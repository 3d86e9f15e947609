"""Gold SQL stands alone: a session's temporary tables, variables and earlier results are written in."""
