"""The worktree's state now, from git."""

import os
import subprocess

from memoryguard_hooks.memory.checkouts import Checkout
from memoryguard_hooks.system import platforms

_SECONDS = 2


def state(checkout: Checkout) -> str:
    """The branch, its last commit and what is uncommitted. "" outside git, or if git fails or is slow."""
    if not checkout.git_directory:
        return ""
    quiet = _without_programs(checkout.root)
    if quiet is None:
        return ""
    options = ("--porcelain", "--branch", "-z", "--no-renames", "--ignore-submodules=all")
    if not (status := _git(checkout.root, "status", *options, settings=quiet)):
        return ""
    branch, *changes = status.removeprefix("## ").rstrip("\0").split("\0")
    commit = _git(checkout.root, "log", "-1", "--no-show-signature", "--format=%h %<(60,trunc)%s") or ""
    parts = [branch, f"at {commit.strip()}" if commit else ""]
    listed = ", ".join(change.strip() for change in changes[:100])
    uncommitted = f"{len(changes)} uncommitted: {listed}" if changes else "nothing uncommitted"
    return f"{' '.join(filter(None, parts))}; {uncommitted}"


def _without_programs(root: str) -> dict[str, str] | None:
    """Settings under which `git status` starts no program that the repository's own config names."""
    if (listed := _git(root, "config", "--list", "--show-scope", "--name-only", "-z")) is None:
        return None
    words = listed.split("\0")
    own = (
        name
        for scope, name in zip(words[::2], words[1::2], strict=False)
        if scope not in ("system", "global")
    )
    return {"core.fsmonitor": "false"} | {name: "" for name in own if name.startswith("filter.")}


def _git(root: str, *arguments: str, settings: dict[str, str] | None = None) -> str | None:
    # A host that was started by git passes on variables that name another repository.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    environment |= {"GIT_OPTIONAL_LOCKS": "0", "GIT_ALLOW_PROTOCOL": "", "LC_ALL": "C"}
    for number, (name, value) in enumerate((settings or {}).items()):
        environment |= {f"GIT_CONFIG_KEY_{number}": name, f"GIT_CONFIG_VALUE_{number}": value}
    environment["GIT_CONFIG_COUNT"] = str(len(settings or ()))
    try:
        return subprocess.run(
            [platforms.program("git"), "-C", root, *arguments],
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_SECONDS,
            check=True,
        ).stdout.decode(errors="replace")
    except (OSError, subprocess.SubprocessError):
        return None
