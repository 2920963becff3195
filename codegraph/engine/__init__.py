"""Reads source files into a graph in SQLite, and answers questions about it."""
