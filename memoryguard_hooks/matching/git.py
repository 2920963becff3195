"""What depends on a repository's state: the branch that a command runs on, and what a push would update."""

import os
from functools import lru_cache

from ..system import git_files
from ..text.shell import BRANCH, Command
from .arguments import Arguments
from .calls import Call
from .edits import is_a_name
from .stars import fits

_MAX_COMMANDS = 500  # After so many in one line, the branch counts as unknown.
_Config = dict[str, list[str]]


class _Place:
    def __init__(self, shared: str = "", branch: str = "", switched: bool = False) -> None:
        self.shared = shared  # The git directory; empty where the repository is not known.
        self.branch = branch  # Empty where it is not known, or none is checked out.
        self.switched = switched  # Earlier in the line.


def branch_of(call: Call, command: Command) -> str:
    return _places(call).get(command, _Place()).branch


def pushes(call: Call, command: Command, given: Arguments, wanted: Arguments) -> bool:
    """Whether a `git push` would update or delete a branch that the pattern names, on the remote it names."""
    place = _places(call).get(command, _Place())
    overrides = (each.partition("=") for each in given.values("--config"))
    config = _config(call, place.shared) | {key.lower(): [value] for key, _, value in overrides}
    named = [*given.operands[1:2], *given.values("--repo")]
    usual = (f"branch.{place.branch}.pushremote", "remote.pushdefault", f"branch.{place.branch}.remote")
    remote = named[0] if named else _setting(config, *usual) or "origin"
    if not fits(wanted.operands[1], remote):
        return False
    # In `git push origin +topic main`, only `topic` is forced.
    signs = tuple(given.values(*filter(wanted.has, ("--force", "--delete"))))
    refspecs = [each for each in _refspecs(given, config, remote, place) if each.startswith(signs or "")]
    updated = set(map(_destination, refspecs)) - {""}
    sought = map(_destination, wanted.operands[2:])
    return any(fits(name, each) or fits(each, name) for name in sought for each in updated)


def _refspecs(given: Arguments, config: _Config, remote: str, place: _Place) -> list[str]:
    """What the push sends, with the destination that git would give each."""
    mode, configured = _setting(config, "push.default"), config.get(f"remote.{remote}.push", [])[:20]
    if given.has("--all") or given.has("--mirror") or _setting(config, f"remote.{remote}.mirror") == "true":
        return ["*"]
    said = given.operands[2:]
    if not said and not given.has("--tags"):
        said = configured or {"matching": [":"], "nothing": []}.get(mode, [place.branch])
    mapped = {_destination(each.partition(":")[0]): each for each in configured if ":" in each}
    found = []
    for refspec in said:
        sign, name = "+" * refspec.startswith("+"), refspec.removeprefix("+")
        # A variable can hold the branch that was checked out before a switch.
        name = name.replace(BRANCH, "$" if place.switched else place.branch)
        if name == ":":  # Every branch that both sides have.
            name = "*"
        elif name in ("HEAD", "@"):
            name = place.branch
        elif ":" not in name and not sign and not given.has("--delete"):
            upstream = _setting(config, f"branch.{name}.merge") if mode in ("upstream", "tracking") else ""
            name = mapped.get(name) or upstream or name
        found.append(sign + name)
    return found


def _destination(refspec: str) -> str:
    return refspec.removeprefix("+").rpartition(":")[2].removeprefix("refs/").removeprefix("heads/")


def _setting(config: _Config, *keys: str) -> str:
    return next((config[key][-1] for key in keys if key in config), "")


@lru_cache(8)
def _config(call: Call, shared: str) -> _Config:
    """Read once for each call, since it can change between two."""
    from ..text import git_config

    return git_config.read(shared)


@lru_cache(1)
def _places(call: Call) -> dict[Command, _Place]:
    """Where each command runs, after the checkouts earlier in the line."""
    found: dict[Command, _Place] = {}
    branches: dict[str, list[str]] = {}  # Those that each checkout has had.
    repository, fresh = lru_cache(_repository), False
    for command in call.commands[:_MAX_COMMANDS]:
        given = Arguments(command.words) if command.program in ("git", "gh") else None
        folder = os.path.join(command.cwd, *(given.values("--directory") if given else ()))
        redirected = "GIT_DIR" in command.variables or (given and given.has("--git-dir"))
        # A folder that is not there may be about to hold a clone or a worktree.
        unseen = redirected or ((fresh or "$" in folder) and not os.path.isdir(folder))
        own, shared = ("", "") if unseen or not is_a_name(folder) else repository(folder)
        if (had := branches.get(own or folder)) is None:
            head = git_files.read(own, "HEAD") if own else ""
            had = branches[own or folder] = [head.partition("ref: refs/heads/")[2]]
        found[command] = _Place(shared, had[-1], len(had) > 1)
        if given and not given.idle:
            fresh = fresh or not {"clone", "worktree", "init"}.isdisjoint(given.operands[:2])
            if (name := _switched(given, folder, had)) is not None:
                had.append("" if "$" in name else name)
    return found


def _switched(given: Arguments, folder: str, had: list[str]) -> str | None:
    """The branch that a command leaves checked out: "" if we cannot tell, None if it stays."""
    action, *names = given.operands or [""]
    if given.program == "gh":
        return "" if names[:1] == ["checkout"] else None
    if action == "branch" and given.has("--move") and (len(names) == 1 or names[:1] == had[-1:]):
        return names[-1]
    if (action == "rebase" and names[1:]) or (action == "stash" and names[:1] == ["branch"]):
        return names[-1]
    if action not in ("checkout", "switch") or given.after_dashes or given.has("--patch"):
        return None
    if made := given.values("-b", "-B", "--orphan", "--create", "--force-create"):
        return made[-1]
    if given.has("--detach"):
        return ""
    if names == ["-"]:
        return had[-2] if had[1:] else ""
    if len(names) != 1 or names[0] in ("HEAD", "."):
        return None
    if action == "checkout" and os.path.exists(path := os.path.join(folder, names[0])):
        return "" if os.path.isdir(path) else None  # A folder such as `docs` can be a branch too.
    return names[0].partition("/")[2] if given.has("--track") else names[0]


def _repository(folder: str) -> tuple[str, str]:
    root = os.path.realpath(folder)
    while not (found := git_files.directories(root)) and root != os.path.dirname(root):
        root = os.path.dirname(root)
    return found or ("", "")
