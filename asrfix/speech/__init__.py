"""Voices that speak text, and recognisers that write it down."""
