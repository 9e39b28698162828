"""Japanese text: scripts, words, sounds and edits."""
