"""The programs that one command starts, with what each does without saying it."""

import os
from itertools import pairwise

from ..text.shell import Command
from . import programs
from .arguments import Arguments

MAX_WORDS = 2_000  # Of one command.
_MAX_WRAPPERS = 12
_CONTAINERS = ("docker", "podman", "kubectl")
_CHANGES_A_REF = {"--delete", "--move", "--set-upstream-to", "--unset-upstream"}


def own_words(command: Command) -> list[list[str]]:
    """Each wrapper with its own options, then the program with its arguments."""
    line = [*command.prefix, *command.words]
    bounds = pairwise([*command.starts[-_MAX_WRAPPERS:], len(line)])
    return [line[start:end][:MAX_WORDS] for start, end in bounds]


def started(command: Command) -> list[Arguments]:
    """Outermost first."""
    found = list(map(Arguments, own_words(command)))
    if not found:
        return []
    last = found[-1]
    action, second, *_ = *last.operands, "", ""
    if last.program in programs.OWN_SUBCOMMANDS and action == "run" and second in last.words[1:]:
        # `yarn jest` runs the tool, unless a script has its name.
        found.append(Arguments(last.words[last.words.index(second, 1) :]))
    elif last.program in _CONTAINERS and "exec" in (action, second):
        # What runs in a container is its own affair, but a database there is still the database.
        clients = [at for at, word in enumerate(last.words) if word in programs.DATABASES]
        if clients and (last.words[clients[-1] + 1 :] or command.stdin or command.piped_from):
            found.append(Arguments(last.words[clients[-1] :]))
    elif last.program == "yarn" and not last.operands:
        last.operands.append("install")
    elif (also := programs.ALSO_DOES.get((last.program, action))) and last.has(also[0]):
        found.append(Arguments([last.name, also[1], *last.words[1:]]))
    elif last.program == "ssh":  # What follows the host runs there.
        last.operands[:] = [action, action.rpartition("@")[2]]
    elif last.program in ("pnpm", "bun") and action == "install" and second:
        found.append(Arguments([last.name, "add", *last.words[2:]]))
    elif last.program == "git":
        spell_out_git(last, command.cwd)
    for name, _, value in (word.partition("=") for word in command.prefix[:MAX_WORDS]):
        if option := programs.VARIABLES.get((last.program, name)):
            last.options.setdefault(option, [value])
    return found


def each_removal(command: Command) -> list[Command]:
    """`rm a b` as `rm a` and `rm b`, so that an exception for one does not cover the other."""
    if command.program != "rm" or len(paths := Arguments(command.words[:MAX_WORDS]).operands) < 2:
        return [command]
    options, parts = [word for word in command.words[1:20] if word.startswith("-")], []
    for path in paths[:20]:
        parts.append(part := Command(command.cwd))
        vars(part).update(vars(command), words=[command.words[0], *options, path])
    return parts


def spell_out_git(given: Arguments, cwd: str) -> None:
    """Add the options that git's other arguments amount to. A refspec's sign is the option's value."""
    action, *rest = given.operands or [""]
    if action == "push":
        for sign, option in (("+", "--force"), (":", "--delete")):
            if not given.has(option) and any(word.startswith(sign) and word[1:] for word in rest[1:]):
                given.options[option] = [sign]
    elif action == "checkout":
        names_a_file = (
            cwd
            and not given.values("-b", "-B")
            and any(os.path.isfile(os.path.join(cwd, word)) for word in rest)
        )
        if "--" in given.words or "." in rest or names_a_file:
            given.options["--"] = [None]
    if "core.hookspath=/dev/null" in map(str.lower, given.values("--config")):
        given.options["--no-verify"] = [None]


def does_otherwise(given: Arguments, wanted: Arguments) -> bool:
    """Whether a command only looks, backs out or does something else, unless `wanted` names that."""
    if not (given.operands and wanted.operands):
        return False
    action, *rest = given.operands
    said, named = ({*each.operands[1:2], *each.options} for each in (given, wanted))
    signs = programs.LOOKS.get(f"{given.program} {action}") or programs.LOOKS.get(given.program, set())
    if signs & (said | named):
        return not signs & named
    if given.program != "git":
        return False
    if action in ("checkout", "switch") and wanted.operands[1:] and not wanted.options:
        # `git checkout main` is neither `git checkout -b topic main` nor `git checkout main -- a.py`.
        return bool(said & {"-b", "-B", "--create", "--force-create"}) or ("--" in said and bool(rest[1:]))
    if action == "restore":
        return "--staged" in said - named and "--worktree" not in said
    if action in ("tag", "branch", "remote"):  # With no name they list, unless `xargs` brings one.
        return not (rest or wanted.options or said & _CHANGES_A_REF)
    return action == "config" and len(rest) == 1 and not said & {"--unset", "--unset-all"}
