"""Measuring a corrector against transcripts that a person put right."""
