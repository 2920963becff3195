"""Export and import: the whole store as JSON Lines, and notes in Markdown."""
