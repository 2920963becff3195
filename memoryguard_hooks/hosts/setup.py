"""The pieces of an installation that are the same for every host."""

import copy
import functools
import json
import os
import re
import shlex
import sys
from importlib import metadata
from typing import Any, get_args

from ..system.shipped import template
from .events import EventKind, Reply
from .launcher import HOST_TIMEOUT, LAUNCHER, arrival_path
from .provider import Provider
from .wants import Block, ConfigFile, Content

SERVER = "memoryguard"
_SCRIPT = "memoryguard-hook"
_OUR_COMMAND = re.compile(rf"""(?:^|[/\\'"\s]){_SCRIPT}(?:\.sh|\.exe)?(?:['"\s]|$)""")
_UNINSTALLED = (
    "MemoryGuard has been uninstalled or moved, so its rules and memory are off. Install it again. Then "
    "`memoryguard provider repair all` resumes it, and `memoryguard provider remove all` ends this notice."
)


def _interpreter() -> str:
    """A virtual environment's has several names, and starting us by another must not look like drift."""
    plain = os.path.join(os.path.dirname(sys.executable), "python")
    return plain if sys.prefix != sys.base_prefix and os.path.isfile(plain) else sys.executable


def server_entry(home: str, name: str, **env: str) -> dict[str, Any]:
    """An MCP entry. It names the data directory because hosts filter a server's environment."""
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

    def __init__(self, provider: Provider, home: str, workspace: str, *, take_over: bool = False) -> None:
        self.provider = provider
        self.home = home
        self.workspace = workspace
        self.take_over = take_over
        self._folder = provider.config_folder()
        self._launchers: set[str] = set()

    def beside(self, folder: str) -> "Setup":
        """The same, with the launcher in another folder: for a host that has several."""
        other = copy.copy(self)
        other._folder = folder
        return other

    def server(self, **env: str) -> dict[str, Any]:
        """The MCP entry's `command`, `args` and `env`."""
        return server_entry(self.home, self.provider.name, **env)

    def redirect_rules(self) -> Block:
        return Block(template("redirect.md"))

    def command(self, kind: EventKind) -> list[str]:
        """A hook's command. On POSIX it never changes, so a host's trust in it survives upgrades."""
        if sys.platform == "win32":
            return [hook_script(), self.home, self.provider.name, kind]
        self._launchers.add(launcher := os.path.join(self._folder, LAUNCHER))
        return [launcher, kind]

    def shell_command(self, kind: EventKind) -> str:
        """The same as one line: for a POSIX shell or, on Windows, for PowerShell."""
        if sys.platform != "win32":
            return shlex.join(self.command(kind))
        words = [word.replace("\\", "/") for word in self.command(kind)]
        # cmd.exe and Git Bash can run this too.
        if all(re.fullmatch(r"[\w:/.~+-]+", word) for word in words):
            return " ".join(words)
        # PowerShell takes typographic single quotes for plain ones.
        return "& " + " ".join("'" + re.sub("['‘’]", r"\g<0>\g<0>", word) + "'" for word in words)

    @staticmethod
    def owns(handler: dict[str, Any]) -> bool:
        """Whether a hook handler is ours, however old."""
        return bool(_OUR_COMMAND.search(str(handler.get("command"))))

    def last_event(self) -> float | None:
        """When the host last ran one of our hooks. Our own probes do not count."""
        path = arrival_path(self.home, self.provider)
        return os.path.getmtime(path) if os.path.exists(path) else None

    def files(self) -> list[ConfigFile]:
        """Everything to install. Launchers come first, so that no hook ever points at nothing."""
        files = self.provider.files(self)
        return [*(ConfigFile(path, "text", (self._launcher(),)) for path in sorted(self._launchers)), *files]

    def _launcher(self) -> Content:
        values = {
            "python": _interpreter(),
            "script": hook_script(),
            "data": self.home,
            "name": self.provider.name,
        }
        # Once we are uninstalled, the launcher itself has to answer in the host's dialect.
        replies = ""
        for kind in get_args(EventKind):
            unseen = kind == "session" and not self.provider.shows_notices
            reply = self.provider.encode(kind, Reply(context=_UNINSTALLED * unseen, notice=_UNINSTALLED))
            if reply and kind in ("session", "prompt", "guard"):
                replies += f"  {kind}) printf '%s\\n' {shlex.quote(json.dumps(reply))} ;;\n"
        quoted = {name: shlex.quote(value) for name, value in values.items()}
        return Content(template("launcher.sh").format(**quoted, replies=replies), executable=True)


@functools.cache
def hook_script() -> str:
    """The installed entry script. Uninstalling removes it, which is how the launcher knows."""
    found = metadata.distributions(name="memoryguard-hooks")
    files = (file for distribution in found for file in distribution.files or [])
    return next(os.path.abspath(str(file.locate())) for file in files if file.stem == _SCRIPT)
