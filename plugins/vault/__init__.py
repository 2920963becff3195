"""The vault plugin."""
