"""Running over many files: where each goes, its records, resuming and Ray."""
