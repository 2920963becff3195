"""The console plugin."""
