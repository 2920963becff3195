"""Putting MemoryGuard into a host's configuration, checking it and taking it out."""
