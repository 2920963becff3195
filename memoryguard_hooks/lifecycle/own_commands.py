"""Judging our own commands in an agent's shell: each is denied unless it is declared safe."""

import os
import re
from collections.abc import Iterable

from ..hosts.events import Event, shell_of
from ..memory import checkouts, records
from ..memory.context import Context
from ..storage import tables
from ..system.errors import MemoryGuardError
from ..text.shell import Command, parse
from .launches import UNKNOWN, Launch, launches
from .shell_commands import CORE, ShellCommand

_INSTALLERS = ("pip", "uv", "py")
_HARMLESS = ("cd", "head", "tail", "cat", "grep", "echo", "true")
_DENIED = (
    "MemoryGuard denied this: its command line has the user's rights, so changing anything with it, or "
    "reading more than your own tools show, is something only the user may do."
)
_THEIRS = "If they want it, they can run it in their own terminal."
_CUT_OFF = "MemoryGuard denied this: the user has cut this agent off from shared memory. Go on without it."


def objection(context: Context, commands: list[Command], *, cut_off: bool) -> str:
    """Why the command line may not run, or "" if it does nothing with us that is not safe."""
    if any(map(_uninstalls, commands)):
        return f"{_DENIED} {_THEIRS}"
    found = [launch for launch in launches(commands) if not _asks_for_help(launch.arguments)]
    declared = [*context.plugins.collect("memoryguard_shell_commands", ShellCommand), *CORE] if found else []
    for launch in found:
        if not (launch.certain or _names_a_command(context, launch, declared)):
            continue
        if cut_off:
            return _CUT_OFF
        command, rest = _match(launch.arguments, declared)
        if not (_keeps_to(command, rest) and _shows_no_more(context, launch, command, rest)):
            return f"{_DENIED} {_instead(context, command)}"
    return ""


def only_diagnoses(event: Event) -> bool:
    """Whether a command line does nothing but look at our state. It is judged with no store and no plugin."""
    commands = parse(event.command, "", shell_of(event))
    ours = list(launches(commands))
    for launch in (launch for launch in ours if not _asks_for_help(launch.arguments)):
        command, rest = _match(launch.arguments, CORE)
        if command.shows != "nothing" or command.when or not _keeps_to(command, rest):
            return False
    others = {*commands} - {launch.command for launch in ours if launch.plain}
    return (
        bool(ours)
        and all(command.program in _HARMLESS for command in others)
        and all(target == "/dev/null" for command in commands for target, _ in command.outputs)
    )


def _uninstalls(command: Command) -> bool:
    words = [word.lower().replace("_", "-") for word in command.words]
    if words[1:3] in (["mcp", "remove"], ["mcp", "disable"]):  # A host's own command.
        return "memoryguard" in words[3:]
    if [command.program, *words[1:4]] == ["codex", "features", "disable", "hooks"]:
        return True
    if words[1:2] in (["plugin"], ["plugins"]) and {"uninstall", "remove", "rm", "disable"} & {*words[2:4]}:
        ours = ("memoryguard", *("--all", "-a") * (command.program == "claude"))
        return any(word.partition("@")[0] in ours for word in words[3:])
    removes = command.program.startswith(_INSTALLERS) and "uninstall" in words
    return (removes and "memoryguard-hooks" in words) or [command.program, *words[1:2]] == [
        "pipx",
        "uninstall-all",
    ]


def _asks_for_help(arguments: list[str]) -> bool:
    """Only at the end of plain words: after an option, `--help` can be its value."""
    *words, last = [word for word in arguments if word != "--json"] or ["--help"]
    asks = last == "--help" or (last == "-h" and len(words) <= 1) or (last == "--version" and not words)
    return asks and not any(word.startswith("-") or word == UNKNOWN for word in words)


def _names_a_command(context: Context, launch: Launch, declared: list[ShellCommand]) -> bool:
    first = next((re.split("[ ,]", word)[0] for word in launch.arguments if not word.startswith("-")), "")
    if first in {command.name.split()[0] for command in declared}:
        return True
    offered = context.plugins.collect("memoryguard_commands", object) if first[:1].isalpha() else []
    return first in (getattr(command, "name", None) for command in offered)


def _match(arguments: list[str], declared: Iterable[ShellCommand]) -> tuple[ShellCommand, list[str]]:
    """The declaration with the longest name that fits, and the words after that name."""
    words, by_name = [word for word in arguments if word != "--json"], {each.name: each for each in declared}
    for count in range(min(len(words), 4), 0, -1):
        if command := by_name.get(" ".join(words[:count])):
            return command, words[count:]
    return ShellCommand(""), words


def _keeps_to(command: ShellCommand, words: list[str]) -> bool:
    return (
        bool(command.shows)
        and UNKNOWN not in words
        and all(
            word.partition("=")[0] in (*command.options, "-h") if word.startswith("-") else command.operands
            for word in words
        )
    )


def _shows_no_more(context: Context, launch: Launch, command: ShellCommand, words: list[str]) -> bool:
    """Whether the agent's own tools would show it all that this command will."""
    if command.shows != "nothing" and not (launch.plain and _in_own_project(context, launch.command.cwd)):
        return False
    if command.shows == "memories" and not _reads_them_all(context, words):
        return False
    try:
        return not command.when or command.when(context, words)
    except MemoryGuardError:  # Such as the refusal of one of the agent's own operations.
        return False


def _in_own_project(context: Context, folder: str) -> bool:
    # Some hosts tell a guard only the folder of the call, which the agent chooses.
    own = context.runtime.read(context.caller.conversation).get("folder", context.workspace)
    there, here, start = map(checkouts.locate, (checkouts.workspace(folder), context.workspace, own))
    places = {checkout and (checkout.git_directory or checkout.root) for checkout in (there, here, start)}
    return os.path.isdir(folder) and len(places) == 1


def _reads_them_all(context: Context, words: list[str]) -> bool:
    """Whether the agent may read all of this project's memories, and the chains that `words` name."""
    doubtful = "(project_ref IS NULL OR project_ref = ?) AND (share_group_id != ? OR audience != '[]')"
    shown = tables.select(context.db, "memories", doubtful, (context.project, context.group))
    waiting, seen = re.findall("m_[0-9a-f]+", " ".join(words).lower()), set()
    while waiting:
        if (memory_id := waiting.pop()) not in seen:
            seen.add(memory_id)
            if record := tables.load(context.db, "memories", memory_id):
                shown.append(record)
                waiting += filter(None, [*record["supersedes"], record["superseded_by"]])
    return all(records.visible(context, record) for record in shown)


def _instead(context: Context, command: ShellCommand) -> str:
    if not command.tool:
        return f"{_THEIRS} Your own tools are listed by memoryguard_capabilities."
    operation = context.app.catalog.operations.get(command.tool)
    if operation and not operation.listed:
        return f"Use the MCP tool memoryguard_invoke with the operation {command.tool} instead."
    return f"Use the MCP tool memoryguard_{command.tool} instead."
