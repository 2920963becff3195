"""The settings file. It is no database, so pausing works when the store does not."""

import os
from typing import Any, NamedTuple

from .errors import MemoryGuardError
from .home import write_private

SETTINGS_FILE = "settings.toml"


class Setting(NamedTuple):
    """A `section.key` in the settings file. Values have the type of `default`."""

    name: str
    default: Any
    help: str
    choices: tuple[str, ...] = ()

    def check(self, value: object) -> None:
        if type(value) is not type(self.default) or (self.choices and value not in self.choices):
            wanted = ", ".join(self.choices) or f"a {type(self.default).__name__} such as {self.default!r}"
            raise MemoryGuardError("invalid_argument", f"{self.name} cannot be {value!r}: use {wanted}.")


MODE = Setting("hooks.mode", "enforce", "What hooks may do.", ("enforce", "observe", "paused"))
CAPTURE = Setting("hooks.capture", True, 'Save prompts that open with "remember:".')
RECALL = Setting("hooks.recall", True, "Add relevant memories to prompts.")
BACKUPS = Setting("backups.keep", 3, "How many daily backups to keep; 0 makes none.")
DISABLED = Setting("plugins.disabled", [], "Plugins that are switched off.")
CORE_SETTINGS = (MODE, CAPTURE, RECALL, BACKUPS, DISABLED)


class Settings:
    """Current values. Where the file is wrong, defaults apply and `error` says why."""

    def __init__(self, home: str) -> None:
        self.path = os.path.join(home, SETTINGS_FILE)
        self.error: MemoryGuardError | None = None
        self._values: dict[str, Any] = {}
        self._unusable: set[str] = set()
        if os.path.exists(self.path):
            self._load()

    def _load(self) -> None:
        import tomllib

        try:
            self._values = tomllib.loads(self._text())
        except (OSError, ValueError) as error:
            self._complain(error)
        for setting in CORE_SETTINGS:
            try:
                self[setting]
            except MemoryGuardError as error:
                self._complain(error)
                self._unusable.add(setting.name)

    def _complain(self, error: Exception) -> None:
        self.error = MemoryGuardError(
            "settings_invalid",
            f"{self.path} cannot be used ({error}). Correct it, or run "
            "`memoryguard hooks mode enforce`, which sets it aside and starts a new one.",
        )

    def names(self) -> set[str]:
        """What the file sets, known to us or not."""
        tables = {name: value if isinstance(value, dict) else [""] for name, value in self._values.items()}
        return {f"{name}.{key}".rstrip(".") for name, table in tables.items() for key in table}

    def _text(self) -> str:
        with open(self.path, encoding="utf-8-sig", newline="") as file:
            return file.read()

    def __getitem__(self, setting: Setting) -> Any:
        if setting.name in self._unusable:
            return setting.default
        section, key = setting.name.split(".")
        table = self._values.get(section, {})
        value = table.get(key, setting.default) if isinstance(table, dict) else table
        setting.check(value)
        return value

    def set(self, setting: Setting, value: object) -> None:
        import tomlkit

        setting.check(value)
        if self.error:
            raise self.error
        document = tomlkit.parse(self._text() if os.path.exists(self.path) else "")
        section, key = setting.name.split(".")
        document.setdefault(section, tomlkit.table())[key] = value
        write_private(os.path.realpath(self.path), tomlkit.dumps(document).encode())
        self._load()

    def set_aside(self) -> str:
        """Move an unusable file out of the way, and return where it went."""
        kept = f"{self.path}.{os.stat(self.path).st_mtime_ns}.broken"
        os.replace(self.path, kept)
        self.error, self._values, self._unusable = None, {}, set()
        return kept
