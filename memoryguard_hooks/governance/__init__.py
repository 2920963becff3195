"""The write path and the decision ledger."""
