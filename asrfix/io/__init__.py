"""Files as users save them: encodings, tables, and writes that lose nothing."""
