"""Where models live and where they run."""
