"""One small description a language."""
