"""The worktree's state now, from git."""

from memoryguard_hooks.memory.checkouts import Checkout
from memoryguard_hooks.system import git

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
    return {name: "" for name in own if name.startswith("filter.")}


def _git(root: str, *arguments: str, settings: dict[str, str] | None = None) -> str | None:
    status, output = git.ask(root, *arguments, seconds=_SECONDS, settings=settings)
    return output.decode(errors="replace") if status == 0 else None
