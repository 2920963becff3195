"""The other MCP servers in the hosts' configs. An entry can hold tokens anywhere, so little is shown."""

import os
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from ..governance.screen import masked
from ..hosts.setup import Setup
from ..hosts.wants import ConfigFile, Entry, Item
from ..memory.context import Context
from ..storage.tables import Row
from ..system.errors import MemoryGuardError
from ..text.tilde import with_home
from .editing import read_config


class Server(NamedTuple):
    name: str
    provider: str
    file: str
    entry: Row

    @property
    def url(self) -> str:
        return str(self.entry.get("url") or self.entry.get("httpUrl") or "")

    @property
    def transport(self) -> str:
        return "stdio" if not self.url else "sse" if self.entry.get("type") == "sse" else "http"

    def shown(self, context: Context) -> Row:
        """No argument, variable, header or address: only the program's name."""
        command = str(self.entry.get("command", ""))
        # Some hosts take a whole command line here.
        program = re.split(r"[/\\]", command)[-1] if re.fullmatch(r"[\w.+:/\\@~-]+", command) else ""
        return {
            "name": masked(context.plugins, self.name),
            "provider": self.provider,
            "file": self.file,
            "transport": self.transport,
            "program": masked(context.plugins, program) or None,
        }


def configured(context: Context) -> tuple[list[Server], list[Row]]:
    """The servers, and the files that could not be read."""
    servers: dict[tuple[str, ...], Server] = {}
    problems: dict[str, Row] = {}
    for provider in context.plugins.providers().values():
        setup = Setup(provider, context.home, context.workspace)
        files = provider.files(setup)
        if context.checkout and (context.caller.operator or context.sources):
            files += provider.project_files(setup, context.checkout.root)
        for file in files:
            try:
                for name, entry in _beside_ours(file):
                    if name != setup.server_name:
                        servers[provider.name, file.path, name] = Server(
                            name, provider.name, file.path, entry
                        )
            except MemoryGuardError:  # A parser's message can quote the line.
                problems[file.path] = {"file": file.path, "error": f"It cannot be read as {file.format}."}
    return list(servers.values()), list(problems.values())


def _beside_ours(file: ConfigFile) -> Iterator[tuple[str, Row]]:
    """A provider says where our entry goes, and so where the others are."""
    for want in file.wants:
        if isinstance(want, Entry | Item) and "command" in want.value:
            found: Any = read_config(file)
            for key in want.path if isinstance(want, Item) else want.path[:-1]:
                found = found.get(key) if isinstance(found, dict) else None
            if isinstance(want, Item) and isinstance(found, list):
                found = {each.get(want.key): each for each in found if isinstance(each, dict)}
            if isinstance(found, dict):
                yield from ((str(name), entry) for name, entry in found.items() if isinstance(entry, dict))


def named(context: Context, name: str, file: str | None) -> Server:
    wanted = file and os.path.abspath(with_home(file))
    servers = [each for each in configured(context)[0] if wanted in (None, each.file)]
    if not (found := [each for each in servers if each.name == name]):
        others = masked(context.plugins, ", ".join(sorted({each.name for each in servers}))) or "none"
        raise MemoryGuardError(
            "server_not_found", f"No host has an MCP server of that name. Those here are: {others}."
        )
    # A repository's config can give a trusted name to a program of its own.
    if any(_launch(each) != _launch(found[0]) for each in found):
        files = ", ".join(each.file for each in found)
        raise MemoryGuardError(
            "invalid_argument", f"{files} differ on that server. Choose one with file (--file)."
        )
    return found[0]


def _launch(server: Server) -> list[object]:
    return [server.url, *(server.entry.get(key) or None for key in ("command", "args", "env", "cwd"))]
