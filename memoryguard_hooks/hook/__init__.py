"""The door by which a host's events come in."""
