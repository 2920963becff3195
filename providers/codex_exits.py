"""Whether a command failed. Codex tells a hook only what it printed, but the rollout has its exit code."""

import contextlib
import json
import mmap

from memoryguard_hooks.hosts.provider import UNREADABLE_ROW


def has_failed(path: str, tool_use_id: str) -> bool:
    """Where the rollout does not say, the error in the output is taken at its word."""
    with (
        contextlib.suppress(*UNREADABLE_ROW),
        open(path, "rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as rollout,
    ):
        if (at := rollout.rfind(f'"id":{json.dumps(tool_use_id)}'.encode(), 0)) >= 0:
            rollout.seek(rollout.rfind(b"\n", 0, at) + 1)
            return bool(json.loads(rollout.readline())["payload"]["item"]["exit_code"] != 0)
    return True
