"""The knowledge plugin."""
