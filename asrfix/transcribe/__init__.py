"""From sound to corrected text."""
