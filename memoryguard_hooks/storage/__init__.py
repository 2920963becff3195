"""SQLite files: opening, migrating, indexing and backing up."""
