"""The pieces of an installation that are the same for every host."""

import copy
import difflib
import functools
import json
import os
import re
import shlex
import sys
from importlib import metadata
from pathlib import Path
from typing import Any, get_args

from ..system.platforms import is_windows
from ..system.shipped import template
from ..text.tilde import with_home
from . import windows
from .events import EventKind, Reply
from .launcher import HOST_TIMEOUT, LAUNCHER, LAUNCHERS, arrival_path
from .profiles import Profiles, read_values, shell_launcher
from .provider import Provider
from .wants import Block, ConfigFile, Content, Entry

SERVER = "memoryguard"
# The command `memoryguard` can be another package's.
COMMAND = "memoryguard-hooks"
_SCRIPT = "memoryguard-hook"
_OUR_COMMAND = re.compile(rf"""(?:^|[/\\'"\s]){_SCRIPT}(?:\.sh|\.exe)?(?:['"\s;]|$)""")
# Hosts' entries hold this, so another wording would cost every user of Codex a new consent.
_NOT_HERE = (
    "MemoryGuard is not set up here, so its rules and memory are off, and so is any native memory that it "
    "took over. To turn MemoryGuard on, install memoryguard-hooks and run: memoryguard setup"
)
# A server with no tools. Claude Code would not start one that had failed again for a while, installed or not.
NO_TOOLS = (
    """while read -r line; do id=$(printf %s "$line" | sed -nE 's/.*"id": *("[^"]*"|[0-9]+).*/\\1/p'); """
    """reply='"error":{"code":-32601,"message":"Method not found."}'; """
    """case $line in *'"initialize"'*) reply='"result":{"protocolVersion":"2025-06-18","capabilities":{},"""
    """"serverInfo":{"name":"memoryguard","version":"not installed"}}' ;; esac; """
    """[ -z "$id" ] || printf '{"jsonrpc":"2.0","id":%s,%s}\\n' "$id" "$reply"; done"""
)
_KINDS = get_args(EventKind)


def _interpreter() -> str:
    """A virtual environment's has several names, and starting us by another must not look like drift."""
    plain = os.path.join(os.path.dirname(sys.executable), "python")
    return plain if sys.prefix != sys.base_prefix and os.path.isfile(plain) else sys.executable


def server_entry(home: str, name: str, **env: str) -> dict[str, Any]:
    """An MCP entry for this machine alone. It names the data directory, as hosts filter variables."""
    return {
        "command": _interpreter(),
        # Neither PYTHON* variables nor the working directory may put a project's code into our processes.
        "args": ["-E", "-P", "-m", "memoryguard_hooks", "mcp"],
        "env": {"MEMORYGUARD_HOME": home, "MEMORYGUARD_AGENT_ID": name, "MEMORYGUARD_PROVIDER": name, **env},
    }


class Setup:
    """What a provider builds its files from. `take_over` is set when native memory should be switched off."""

    server_name = SERVER
    timeout = HOST_TIMEOUT
    # The tools that can change memory. Only these need a `call` hook.
    writing_tools = "memoryguard_(memory_write|memory_update|memory_delete|invoke)"
    # Those that the redirect rules name. A host that hides one of them is not working.
    needed_tools = ("memoryguard_memory_write", "memoryguard_memory_search", "memoryguard_context_bootstrap")

    def __init__(self, provider: Provider, home: str, workspace: str, *, take_over: bool = False) -> None:
        self.provider = provider
        self.home = home
        self.workspace = workspace
        self.take_over = take_over
        self._folder = provider.config_folder()
        self._old_launchers: set[str] = set()
        self._on_windows = is_windows()
        self.profiles = Profiles(provider)
        # Whether the entries are as 0.1.0 wrote them, for recognising those.
        self.pinned = False

    def as_pinned(self) -> "Setup":
        other = copy.copy(self)
        other.pinned = True
        return other

    def beside(self, folder: str) -> "Setup":
        """The same, for another of a host's folders, where 0.1.0 kept a launcher too."""
        other = copy.copy(self)
        other._folder = folder
        return other

    def server(self, **env: str) -> dict[str, Any]:
        """The MCP entry's `command`, `args` and `env`."""
        entry = server_entry(self.home, self.provider.name, **env)
        if self.pinned or self._on_windows:
            return entry
        del entry["env"]["MEMORYGUARD_HOME"]
        script = f"{self._launch('mcp')}; {NO_TOOLS}"
        return entry | {"command": "/bin/sh", "args": ["-c", script]}

    def server_at(self, *table: str, **fields: Any) -> Entry:
        """The want for our entry in a table of servers. `fields` add to `server()`, or replace its own."""
        unwanted = () if self.pinned or self._on_windows else (("env", "MEMORYGUARD_HOME"),)
        return Entry((*table, self.server_name), self.server() | fields, unwanted=unwanted)

    def redirect_rules(self) -> Block:
        return Block(template("redirect.md"))

    def _launch(self, argument: str) -> str:
        # Sourced, which saves a process. Without `command`, a damaged launcher would end the shell with
        # exit code 2, and that blocks prompts too. No host expands a variable that has no braces.
        # In Git Bash, HOME can be a network drive. On Windows, Claude Code takes ".sh" before a quote or a
        # space for a script's name, and puts "bash" before the line.
        home = 'h=$HOME; [ "$OS" = Windows_NT ] && h=$USERPROFILE'
        path = f"$h/{LAUNCHERS}/{self.provider.name}/{LAUNCHER}"
        return f'set -- {argument}; {home}; f={path}; [ -e "$f" ] && {{ command . "$f" || exit 1; }}'

    def script(self, kind: EventKind) -> str:
        """A hook for `sh`, the same on every machine. Where we are not set up, it lets everything pass."""
        self._old_launchers.add(os.path.join(self._folder, LAUNCHER))
        return f"{self._launch(kind)}; cat >/dev/null; echo {shlex.quote(self._passing(kind))}"

    def _powershell_script(self, kind: EventKind) -> str:
        return f"{windows.starting(self.provider, kind)}; {windows.answering(self._passing(kind))}"

    def _passing(self, kind: EventKind) -> str:
        """The reply where we are not set up."""
        # Editors and apps drop a notice, so the model has to know too.
        told = "MemoryGuard is off here." if self.provider.shows_notices else f"Tell the user: {_NOT_HERE}"
        reply = Reply(context=told, notice=_NOT_HERE) if kind == "session" else Reply()
        return json.dumps(self.provider.encode(kind, reply) or {})

    def command(self, kind: EventKind) -> list[str]:
        """A hook that needs no shell. It names no install of ours, but suits only this system."""
        if self.pinned:
            return self._pinned_command(kind)
        if self._on_windows:
            return windows.command(self.provider, kind, self._passing(kind))
        return ["/bin/sh", "-c", self.script(kind)]

    def _pinned_command(self, kind: EventKind) -> list[str]:
        if self._on_windows:
            return [hook_script(), self.home, self.provider.name, kind]
        self._old_launchers.add(launcher := os.path.join(self._folder, LAUNCHER))
        return [launcher, kind]

    def shell_command(self, kind: EventKind, *, in_sh: bool = False) -> str:
        """A hook as one line for any Unix shell, Git Bash and PowerShell, the same on every machine.

        `in_sh` saves a process for a host whose Unix shell is always `sh` or bash.
        """
        if self.pinned:
            return (windows.powershell_line if self._on_windows else shlex.join)(self.command(kind))
        unix = self.script(kind) if in_sh else f"exec {self._unix_command(kind)}"
        return windows.with_unix(self._powershell_script(kind), unix)

    def split_commands(self, kind: EventKind) -> tuple[str, str]:
        """For a host that takes two lines: one for any Unix shell, and one for PowerShell and cmd.exe."""
        return self._unix_command(kind), windows.with_cmd(self._powershell_script(kind), self.provider, kind)

    def _unix_command(self, kind: EventKind) -> str:
        return shlex.join(["/bin/sh", "-c", self.script(kind)]).replace("'\"'\"'", r"'\''")  # It is shorter.

    @staticmethod
    def owns(handler: dict[str, Any]) -> bool:
        """Whether a hook handler is ours, however old, and even with a slip in it."""
        line = command_line(handler)
        named = _OUR_COMMAND.search(str(handler.get("command"))) or f"/{LAUNCHERS}/" in line
        return bool(named) or _is_mistyped(line)

    def last_event(self) -> float | None:
        """When the host last ran one of our hooks. Our own probes do not count."""
        path = arrival_path(self.home, self.provider)
        return os.path.getmtime(path) if os.path.exists(path) else None

    def files(self) -> list[ConfigFile]:
        """The host's own."""
        return self.provider.files(self)

    def everything(self) -> list[ConfigFile]:
        """All that is installed. Launchers come first, so that no hook ever points at nothing."""
        files = self.files()
        return [*self.launcher_files(), *files] if files and not self.pinned else files

    def launcher_files(self) -> list[ConfigFile]:
        """The files of our own that the entries start."""
        paths = {"python": _interpreter(), "script": hook_script(), "data": self.home}
        if self._on_windows:
            replies = {kind: self._passing(kind) for kind in _KINDS}
            return self.profiles.files(windows.launchers(self.provider, replies), paths)
        own = self.profiles.files({LAUNCHER: shell_launcher(self.provider)}, paths)
        # Sessions that are open at a repair still run 0.1.0's, and would be locked out without it.
        cases = "".join(f"  {kind}) {self.script(kind)} ;;\n" for kind in _KINDS)
        forwarder = Content(f'#!/bin/sh\ncase "$1" in\n{cases}esac\n', executable=True)
        old = filter(os.path.exists, sorted(self._old_launchers))
        return own + [ConfigFile(path, "text", (forwarder,)) for path in old]

    def launches(self) -> bool:
        """Whether the launcher is there, and finds a package for the current profile."""
        values = read_values(self.profiles.path)
        needed = [self.profiles.launcher, *(with_home(values.get(name, "")) for name in ("python", "script"))]
        return all(map(os.path.isfile, needed))

    def old_launchers_work(self) -> bool:
        """Whether those that pinned `files` name start this install, on this data directory."""
        wanted = {"python": _interpreter(), "script": hook_script()}
        return all(
            os.access(path, os.X_OK)
            and wanted.items() <= read_values(path).items()
            and f" {shlex.quote(self.home)} " in Path(path).read_text("utf-8")
            for path in self._old_launchers
        )


def command_line(table: dict[str, Any]) -> str:
    """A handler's or a server's command with its arguments."""
    arguments = table.get("args")
    return " ".join(map(str, [table.get("command", ""), *(arguments if isinstance(arguments, list) else [])]))


def _is_mistyped(line: str) -> bool:
    """Whether it is a launcher's line of 0.1.0, but for a program that is nearly ours and is not there."""
    program, _, kind = line.rpartition(" ")
    program = with_home(os.path.expandvars(program.strip("'\"")))
    nearly = difflib.get_close_matches(os.path.basename(program), [LAUNCHER], cutoff=0.9)
    return kind in _KINDS and bool(nearly) and os.path.isabs(program) and not os.path.exists(program)


@functools.cache
def hook_script() -> str:
    """The installed entry script. Uninstalling removes it, which is how the launcher knows."""
    found = metadata.distributions(name="memoryguard-hooks")
    files = (file for distribution in found for file in distribution.files or [])
    return next(os.path.abspath(str(file.locate())) for file in files if file.stem == _SCRIPT)
