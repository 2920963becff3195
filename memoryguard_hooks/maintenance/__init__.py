"""Looking after the stores: checks, backups, sweeping, purging and recovery."""
