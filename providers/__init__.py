"""One plugin a host."""
