"""The plugin that hosts install from our marketplace: the hooks and the server of `setup`, in its own files.

It brings no Python. Its commands start the same launcher as those of `setup`, and where there is none yet,
they have the package on the PATH write it.
"""

import contextlib
import json
import os
import re
import shlex
from pathlib import Path
from typing import Any

from ..system.platforms import is_windows
from . import windows
from .events import EventKind, Reply
from .launcher import LAUNCHERS, PLUGIN_VARIABLE
from .setup import COMMAND, NO_TOOLS, SERVER, Setup, server_entry
from .wants import ConfigFile, Entry, Hooks

PLUGIN_ID = f"{SERVER}@{SERVER}"
# A line of the user's hooks file with a handler that `setup` wrote, in any release. For grep and for `re`.
_SET_UP = '"command".*memoryguard-hook[.]'
# Codex's trust covers this text, so another wording would cost every user a new consent.
MISSING = (
    "The MemoryGuard plugin could not start its package, so rules and memory are off. Install or upgrade "
    "memoryguard-hooks (in a clone of its repository: pipx install .), then start a new session. If it is "
    "installed, run: memoryguard setup"
)
_NEEDS_SETUP = (
    "On Windows the MemoryGuard plugin needs one more step, so rules and memory are off. Install "
    "memoryguard-hooks and run: memoryguard setup"
)


class Listing:
    """One host's side of the plugin."""

    # The user's hooks file, in the config folder.
    hooks_name: str
    # What the user does to take the plugin out.
    removal: str

    def folder(self, setup: Setup) -> str:
        """Where the host has the plugin, or "" if it is not installed and switched on."""
        raise NotImplementedError

    def hooks(self, setup: Setup) -> Hooks:
        raise NotImplementedError

    def server(self, setup: Setup) -> dict[str, Any]:
        raise NotImplementedError

    def conditions(self, kind: EventKind) -> list[str]:
        """Shell tests that must pass too before a hook stands down. $folder is the config folder."""
        return []

    def has_own_server(self) -> bool:
        """Whether the user's files have our server, and the host would offer the plugin's tools as well."""
        return False


class PluginSetup(Setup):
    """What a provider builds the plugin's files from. Nothing in them is particular to a machine."""

    def __init__(self, setup: Setup, listing: Listing) -> None:
        super().__init__(setup.provider, setup.home, setup.workspace)
        self.listing, self._on_windows = listing, False
        self.hooks_path, self.server_path = (f"{part}/{self.provider.name}.json" for part in ("hooks", "mcp"))

    def _start(self, argument: str, *, connects: bool) -> str:
        """Returns only if there is nothing to start."""
        launch = self._launch(argument)
        # pipx and uv install to that folder, which a desktop app's PATH often lacks.
        # PYTHONPATH can be a project's.
        variables = 'PYTHONPATH= PATH="$PATH:$HOME/.local/bin"'
        connect = f"{variables} {COMMAND} provider connect {self.provider.name}"
        retry = f"; {connect} </dev/null >/dev/null && {{ {launch}; }}" * connects
        return f"export {PLUGIN_VARIABLE}=1; {launch}{retry}"

    def script(self, kind: EventKind) -> str:
        """It stands down where `setup` has put its own hooks, so that each event is handled once."""
        named = f'grep -qs {shlex.quote(_SET_UP)} "$folder/{self.listing.hooks_name}"'
        is_set_up = f"{self._find_folder()}; {' && '.join([named, *self.listing.conditions(kind)])}"
        start = self._start(kind, connects=kind == "session")
        if kind == "session":
            start += f"; {self._answer(kind, MISSING)}; exit"
        return f"{is_set_up} || {{ {start}; }}; {self._answer(kind, '')}"

    def _powershell_script(self, kind: EventKind) -> str:
        """On Windows it needs `setup`, whose hooks then take its place."""
        quiet, said = (windows.answering(self._reply(kind, notice)) for notice in ("", _NEEDS_SETUP))
        is_set_up = f"Test-Path -LiteralPath ($env:USERPROFILE + '/{LAUNCHERS}/{self.provider.name}')"
        return f"if ({is_set_up}) {{ {quiet} }}; {said}" if kind == "session" else quiet

    def _find_folder(self) -> str:
        provider = self.provider
        if not provider.folder_variable:
            return f"folder=$HOME/.{provider.name}"
        folder = f'"${{{provider.folder_variable}:-{provider.usual_folder}}}"'
        return f'folder={folder}; case $folder in "~/"*) folder=$HOME/${{folder#??}} ;; esac'

    def _answer(self, kind: EventKind, notice: str) -> str:
        return f"cat >/dev/null; echo {shlex.quote(self._reply(kind, notice))}"

    def _reply(self, kind: EventKind, notice: str) -> str:
        # To the model as well: nobody sees a notice in a headless run, and the skills would only fail.
        return json.dumps(self.provider.encode(kind, Reply(context=notice, notice=notice)) or {})

    def server(self, **env: str) -> dict[str, Any]:
        env = server_entry("", self.provider.name, **env)["env"]
        del env["MEMORYGUARD_HOME"]
        # Hosts start it before their first hook has run, so it connects too.
        script = f"{self._start('mcp', connects=True)}; {NO_TOOLS}"
        return {"command": "/bin/sh", "args": ["-c", script], "env": env}

    def files(self) -> list[ConfigFile]:
        """Ours, and the plugin's as the host has them. Only the host may write the latter."""
        folder = self.listing.folder(self)
        server = Entry(("mcpServers", SERVER), self.listing.server(self))
        return [
            *self.launcher_files(),
            ConfigFile(os.path.join(folder, self.server_path), "json", (server,)),
            ConfigFile(os.path.join(folder, self.hooks_path), "json", (self.listing.hooks(self),)),
        ]

    def stands_down(self) -> bool:
        with contextlib.suppress(OSError):
            text = Path(self.provider.config_folder(), self.listing.hooks_name).read_bytes()
            return bool(re.search(_SET_UP.encode(), text))
        return False


def installed_plugin(setup: Setup) -> PluginSetup | None:
    listing = None if is_windows() else setup.provider.listing()  # There it does nothing.
    return PluginSetup(setup, listing) if listing and listing.folder(setup) else None


def serving(setup: Setup) -> Setup:
    """The plugin's setup if the host's events come through it, and otherwise `setup` itself."""
    plugin = installed_plugin(setup)
    return plugin if plugin and not plugin.stands_down() else setup
