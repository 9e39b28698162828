"""Features: what speaks for and against an arc or a candidate, each by its name."""
