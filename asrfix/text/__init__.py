"""Japanese text: scripts, words, sounds, and the files that hold it."""
