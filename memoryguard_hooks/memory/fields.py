"""The values that fields of records and deliveries can have. Kept here, they spare hooks `typing`."""

from typing import Literal

Kind = Literal["preference", "fact", "project", "procedure", "episode", "correction"]
Policy = Literal["relevant", "always"]
Status = Literal["active", "low_confidence", "superseded", "conflicted", "quarantined", "deleted"]
TargetType = Literal["agent", "agent_project", "project", "group", "provider", "runtime_role", "system"]
Scope = Literal["project", "user"]
# `start` is the cue of the rules, the standing preferences and the latest notes.
Cue = Literal["prompt", "path", "command", "error", "start"]
