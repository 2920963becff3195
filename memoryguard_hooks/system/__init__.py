"""The machine: the data directory, files, settings, errors, streams and detached processes."""
