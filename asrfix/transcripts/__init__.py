"""Transcript files: where their speech lies, and how edits go back into them."""
