"""All that knows a syntax tree."""
