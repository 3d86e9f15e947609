"""Where a statement's values and names are, what each is there for, and how to swap them in the text."""
