"""Built-in feature plugins."""
