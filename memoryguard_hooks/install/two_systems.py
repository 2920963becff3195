"""Our MCP entry in a file that Windows shares with Linux or macOS.

A host starts a server with no shell, and no program has one path on both. So where a repair finds the other
system's entry, it writes one that starts our command by name.
"""

import ntpath
import shutil

from ..hosts.setup import COMMAND, Setup
from ..hosts.wants import ConfigFile, Entry, Want
from ..system.platforms import is_windows
from .clashes import server_in


def shared(setup: Setup, files: list[ConfigFile]) -> list[ConfigFile]:
    """`files`, with that entry wherever it is needed."""

    def for_both(file: ConfigFile, want: Want) -> Want:
        if not isinstance(want, Entry) or want.replace or not (found := server_in(file, want)):
            return want
        command = str(found.get("command", ""))
        is_the_others = command.startswith("/") if is_windows() else bool(ntpath.splitdrive(command)[0])
        if command == want.value["command"] or not (is_the_others or command == COMMAND):
            return want
        # The command's script cannot be given -E, and PYTHONPATH may be a project's.
        env = {key: value for key, value in want.value["env"].items() if key != "MEMORYGUARD_HOME"}
        by_name = {"command": COMMAND, "args": ["mcp", "--profile", setup.provider.name]}
        value = want.value | by_name | {"env": env | {"PYTHONPATH": ""}}
        return want._replace(value=value, unwanted=(("env", "MEMORYGUARD_HOME"),))

    return [file._replace(wants=tuple(for_both(file, want) for want in file.wants)) for file in files]


def path_step(files: list[ConfigFile]) -> str:
    """The step to take if a host would not find the command that such an entry names."""
    for file in files:
        commands = (want.value.get("command") for want in file.wants if isinstance(want, Entry))
        if COMMAND in commands and not shutil.which(COMMAND):
            return (
                f"{file.path} is shared with another system, so it starts our tools by name. "
                f"Put {COMMAND} on the PATH, as `pipx ensurepath` or `uv tool update-shell` does."
            )
    return ""
