"""What only a supplier's whole log can decide. `mentions` gathers it day by day, and `decisions` settles it."""
