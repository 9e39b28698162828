"""Proposing: from a sentence to the spans that may have been misheard, and what may have been said there."""
