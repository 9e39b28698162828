"""Finding candidates, weighing them, and deciding."""
