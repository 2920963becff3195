"""Which of Codex's interfaces runs this turn. Neither a hook's payload nor its environment says."""

import contextlib
import json
import mmap

from memoryguard_hooks import Watcher
from memoryguard_hooks.system.hints import Any

_TRIGGER = b'"turn_trigger":"'
_EXEC = _TRIGGER + b'exec"'


def watcher(payload: dict[str, Any]) -> Watcher:
    path = payload.get("transcript_path", "")
    if path is None:  # `codex exec --ephemeral`
        return "nobody"
    with (
        contextlib.suppress(OSError, ValueError, LookupError, TypeError, AttributeError),
        open(str(path), "rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as rollout,
    ):
        thread = json.loads(rollout.readline())["payload"]
        # A thread can be resumed in another interface, so its latest turn counts, where that is recorded.
        at = rollout.rfind(_TRIGGER, 0)
        scripted = thread.get("source") == "exec" if at < 0 else rollout[at : at + len(_EXEC)] == _EXEC
        if scripted:
            return "nobody"
        # The editor and the app keep a hook's message folded away.
        if thread.get("source") == "vscode" and thread.get("originator") != "codex-tui":
            return "chat"
    return "host"
