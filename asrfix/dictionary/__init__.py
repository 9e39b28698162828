"""Term lists and dictionaries: what they hold, and how they are read and changed."""
