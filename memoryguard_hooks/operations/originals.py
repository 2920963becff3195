"""Showing the user a quarantined original."""
