"""Whether a literal or a cell may stay. Start at `rulings`, which applies `rules` to a statement."""
