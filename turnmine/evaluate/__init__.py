"""The buyer's side: scoring, look-ups, the evaluation loop and expansion."""
