"""The pieces of an installation that are the same for every host."""

import json
import os
import shlex
import sys
from importlib import metadata, resources
from typing import Any

from ..lifecycle.events import EventKind, Reply
from ..lifecycle.guard import LAUNCHER
from ..lifecycle.handlers import arrival_path
from ..lifecycle.process import HOST_TIMEOUT
from ..provider import Provider
from .wants import Block, ConfigFile, Content, Hooks

SERVER = "memoryguard"
_SCRIPT = "memoryguard-hook"
# Neither PYTHON* variables nor the working directory may put a project's code into our processes.
_PYTHON = [sys.executable, "-E", "-P"]


def server_entry(home: str, agent: str, provider: str) -> dict[str, Any]:
    """An MCP entry. It names the data directory because hosts filter a server's environment."""
    return {
        "command": _PYTHON[0],
        "args": [*_PYTHON[1:], "-m", "memoryguard_hooks", "mcp"],
        "env": {"MEMORYGUARD_HOME": home, "MEMORYGUARD_AGENT_ID": agent, "MEMORYGUARD_PROVIDER": provider},
    }


class Setup:
    """What a provider builds its files from."""

    server_name = SERVER
    timeout = HOST_TIMEOUT
    # The tools that can change memory. Only these need a `call` hook.
    writing_tools = "memoryguard_(memory_write|memory_update|memory_delete|invoke)"

    def __init__(self, provider: Provider, home: str, workspace: str) -> None:
        self.provider = provider
        self.home = home
        self.workspace = workspace
        self.launcher = os.path.join(provider.config_folder(), LAUNCHER)

    def server(self) -> dict[str, Any]:
        return server_entry(self.home, self.provider.name, self.provider.name)

    def redirect_rules(self) -> Block:
        return Block(_template("redirect.md"))

    def command(self, kind: EventKind) -> list[str]:
        """A hook's command. On POSIX it never changes, so a host's trust in it survives upgrades."""
        if sys.platform == "win32":
            return [_hook_script(), self.home, self.provider.name, kind]
        return [self.launcher, kind]

    def shell_command(self, kind: EventKind) -> str:
        return shlex.join(self.command(kind))

    @staticmethod
    def owns(handler: dict[str, Any]) -> bool:
        command = str(handler.get("command"))
        return LAUNCHER in command or f"{_SCRIPT}.exe" in command

    def last_event(self) -> float | None:
        """When the host last ran one of our hooks. Our own probes do not count."""
        path = arrival_path(self.home, self.provider.name)
        return os.path.getmtime(path) if os.path.exists(path) else None

    def files(self) -> list[ConfigFile]:
        """Everything to install. The launcher comes first, so that no hook ever points at nothing."""
        files = self.provider.files(self)
        hooked = any(isinstance(want, Hooks) for file in files for want in file.wants)
        return [self._launcher_file(), *files] if hooked and sys.platform != "win32" else files

    def _launcher_file(self) -> ConfigFile:
        notice = (
            "MemoryGuard has been uninstalled or moved, so its rules and memory are off. Install it again, "
            "then run `memoryguard provider repair all`, or `memoryguard provider remove all` to take it out."
        )
        values = {
            "python": _PYTHON[0],
            "script": _hook_script(),
            "data": self.home,
            "provider": self.provider.name,
            "notice": json.dumps(self.provider.encode("session", Reply(notice=notice))),
        }
        text = _template("launcher.sh").format(**{name: shlex.quote(value) for name, value in values.items()})
        return ConfigFile(self.launcher, "text", (Content(text, executable=True),))


def _template(name: str) -> str:
    return resources.files("memoryguard_hooks.templates").joinpath(name).read_text(encoding="utf-8")


def _hook_script() -> str:
    """The installed entry script. Uninstalling removes it, which is how the launcher knows."""
    installed = (
        file for found in metadata.distributions(name="memoryguard-hooks") for file in found.files or []
    )
    return next(os.path.abspath(str(file.locate())) for file in installed if file.stem == _SCRIPT)
