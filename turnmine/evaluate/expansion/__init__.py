"""Self-play: synthetic sessions that work towards a real query through the turn types that logs lack."""
