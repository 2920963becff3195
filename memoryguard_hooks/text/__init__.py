"""Text as such: terms, Markdown, ignore patterns, shell commands, and framing it for a model."""
