"""What is particular to this machine, kept out of the hosts' folders because people copy and mount those.

Each host has one launcher here, and beside it a file for each config folder that was set up: a profile.
"""

import contextlib
import os
import shlex
import zlib
from pathlib import Path

from ..system.shipped import template
from ..text.tilde import with_home
from .launcher import FOLDER_VARIABLE, LAUNCHER, LAUNCHERS
from .provider import Provider
from .wants import ConfigFile, Content


class Profiles:
    def __init__(self, provider: Provider) -> None:
        self.provider = provider
        self.folder = os.path.normpath(with_home(f"~/{LAUNCHERS}/{provider.name}"))
        self.launcher = os.path.join(self.folder, LAUNCHER)
        # The current profile's file and config folder, and the config folders of the others.
        self.path, self._config = os.path.join(self.folder, "default.profile"), provider.config_folder()
        self.others: list[str] = []
        if provider.folder_variable:
            self._find()

    def _find(self) -> None:
        real = os.path.realpath(self._config)
        name = f"{zlib.crc32(os.fsencode(_in_shell(self._config))):08x}.profile"
        self.path = os.path.join(self.folder, name)
        for path in sorted(Path(self.folder).glob("*.profile"), reverse=True):
            written = read_values(str(path)).get("folder", "")
            folder = written and os.path.normpath(with_home(written))
            if folder and os.path.realpath(folder) == real:
                self.path, self._config = str(path), folder
            elif os.path.isdir(folder):
                self.others.append(folder)

    def files(self, launchers: dict[str, str], paths: dict[str, str]) -> list[ConfigFile]:
        """The launchers with these names and texts, and the current profile with these paths."""
        values = {"folder": self._config, **paths}
        texts = {os.path.join(self.folder, name): text for name, text in launchers.items()}
        texts[self.path] = "".join(f"{name}={_in_shell(path)}\n" for name, path in values.items())
        return [ConfigFile(path, "text", (Content(text),)) for path, text in texts.items()]

    def is_launcher(self, path: str) -> bool:
        return os.path.dirname(path) == self.folder and path != self.path

    def data_directory(self) -> str:
        """The one that the current profile was set up with, or "" if it was not."""
        return with_home(read_values(self.path).get("data", ""))

    def sweep(self) -> None:
        """Delete our folders once they are empty. The host that made them need not be the last to go."""
        with contextlib.suppress(OSError):
            os.rmdir(self.folder)
        with contextlib.suppress(OSError):
            for folder in Path(self.folder).parents[: len(Path(LAUNCHERS).parts)]:
                folder.rmdir()


def shell_launcher(provider: Provider) -> str:
    def value_of(variable: str) -> str:
        return variable and f"${{{variable}-}}"

    return template("launcher.sh").format(
        variable=provider.folder_variable,
        named=value_of(provider.folder_variable),
        usual=shlex.quote(provider.usual_folder),
        hides=value_of(provider.hiding_variable),
        told=FOLDER_VARIABLE,
        folder=shlex.quote(f"{LAUNCHERS}/{provider.name}"),
        name=shlex.quote(provider.name),
    )


def read_values(path: str) -> dict[str, str]:
    """What a shell script of ours assigns."""
    with contextlib.suppress(OSError, ValueError):
        words = shlex.split(Path(path).read_text("utf-8"), comments=True)
        return dict(word.split("=", 1) for word in words if "=" in word)
    return {}


def _in_shell(path: str) -> str:
    """A path as a shell's value, which holds when the home is moved."""
    home = os.path.join(with_home("~"), "")
    return "~/" + shlex.quote(path.removeprefix(home)) if path.startswith(home) else shlex.quote(path)
