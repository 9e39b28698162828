"""Learning a recogniser's mistakes by speaking terms to it."""
