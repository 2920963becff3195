"""History's settings."""

from memoryguard_hooks import Setting

ARCHIVE = Setting(
    "history.archive", True, "Archive prompts and replies, with secrets masked, for agents to search."
)
BY_PROJECT = Setting(
    "history.archive_by_project", {}, "The same, for single projects by their ids.", item=True
)
RETENTION = Setting("history.retention_days", 0, "How many days to keep archived turns; 0 keeps them all.")
