"""The settings file. It is no database, so pausing works when the store does not."""

import contextlib
import json
import os
from reprlib import repr as short

from . import mode_marks, platforms
from .errors import MemoryGuardError
from .hints import Any, NamedTuple
from .home import write_private

SETTINGS_FILE = "settings.toml"
_PARSED_FILE = "settings.cache"
_SALVAGED_LINES = 500
_KINDS = {
    bool: "true or false, without quotes",
    int: "a whole number, without quotes",
    str: "text in quotes",
    list: "a list",
    dict: "a table",
}


class Setting(NamedTuple):
    """A `section.key` in the settings file. Values have the type of `default`.

    Where that is a list or a table and `item` is given, what it holds has the type of `item`.
    """

    name: str
    default: Any
    help: str
    choices: tuple[str, ...] = ()
    item: Any = None

    def check(self, value: Any) -> None:
        fits = type(value) is type(self.default) and (not self.choices or value in self.choices)
        if fits and self.item is not None:
            items = value.values() if isinstance(value, dict) else value
            fits = all(type(each) is type(self.item) for each in items)
        if not fits:
            wanted = ", ".join(self.choices) or _KINDS.get(
                type(self.default), f"the like of {self.default!r}"
            )
            if self.item is not None:
                wanted += f" in which each value is {_KINDS.get(type(self.item), repr(self.item))}"
            raise MemoryGuardError("invalid_argument", f"{self.name} cannot be {short(value)}: use {wanted}.")


MODE = Setting("hooks.mode", "enforce", "What hooks may do.", ("enforce", "observe", "paused"))
CAPTURE = Setting("hooks.capture", True, 'Save prompts that open with "remember:", and notice lessons.')
RECALL = Setting("hooks.recall", True, "Give notes at starts, prompts and tool calls.")
LATEST_NOTES = Setting("hooks.latest_notes", 20, "How many of the latest notes a conversation starts with.")
SHOW_NOTES = Setting("hooks.show_notes", True, "Show one line when an agent is given notes.")
BACKUPS = Setting("backups.keep", 3, "How many daily backups to keep; 0 makes none.")
DISABLED = Setting("plugins.disabled", [], "Plugins that are switched off.", item="")
CORE_SETTINGS = (MODE, CAPTURE, RECALL, LATEST_NOTES, SHOW_NOTES, BACKUPS, DISABLED)


class Settings:
    """Current values. Where the file is wrong, defaults apply and `error` says why."""

    def __init__(self, home: str) -> None:
        self._home = home
        self.path = os.path.join(home, SETTINGS_FILE)
        self.error: MemoryGuardError | None = None
        self.unreadable = False  # As a whole, as opposed to having a wrong value.
        self._values: dict[str, Any] = {}
        self._unusable: set[str] = set()
        if os.path.exists(self.path):
            self._load()
        self._mark = mode_marks.find(home, MODE.choices)

    def _load(self) -> None:
        self._forget()
        try:
            self._values = _parsed(self._text(), os.path.join(self._home, _PARSED_FILE))
        except (OSError, ValueError, RecursionError) as error:
            self.unreadable = True
            cause = "it is nested too deeply" if isinstance(error, RecursionError) else str(error)
            self._complain(cause, "run `memoryguard hooks mode enforce`, which sets it aside")
        for setting in CORE_SETTINGS:
            try:
                setting.check(self._written(setting))
            except MemoryGuardError as error:
                self._complain(str(error), f"run `memoryguard config set {setting.name} VALUE`")
                self._unusable.add(setting.name)

    def _forget(self) -> None:
        self.error, self.unreadable, self._values, self._unusable = None, False, {}, set()

    def _complain(self, cause: str, remedy: str) -> None:
        message = f"{self.path} cannot be used ({cause.rstrip('.')}). Correct it, or {remedy}."
        self.error = MemoryGuardError("settings_invalid", message)

    def names(self) -> set[str]:
        """What the file sets, known to us or not."""
        tables = {name: value if isinstance(value, dict) else [""] for name, value in self._values.items()}
        return {f"{name}.{key}".rstrip(".") for name, table in tables.items() for key in table}

    def written(self) -> dict[str, Any]:
        """The values in the file's sections, by name, unchecked."""
        sections = {name: table for name, table in self._values.items() if isinstance(table, dict)}
        named = {f"{name}.{key}": value for name, table in sections.items() for key, value in table.items()}
        return {name: value for name, value in named.items() if name.count(".") == 1}

    def _text(self) -> str:
        with open(self.path, encoding="utf-8", newline="") as file:  # utf-8-sig is one more import.
            return file.read().removeprefix("\ufeff")

    def _written(self, setting: Setting) -> Any:
        section, key = setting.name.split(".")
        table = self._values.get(section, {})
        return table.get(key, setting.default) if isinstance(table, dict) else table

    def __getitem__(self, setting: Setting) -> Any:
        if setting.name == MODE.name and self._mark:
            return self._mark.mode
        if setting.name in self._unusable:
            return setting.default
        try:
            setting.check(value := self._written(setting))
        except MemoryGuardError as error:
            remedy = f"Correct it there, or with `memoryguard config set {setting.name} VALUE`."
            raise MemoryGuardError("settings_invalid", f"In {self.path}, {error} {remedy}") from error
        return value

    def mode_in_words(self) -> str:
        return f"Hook mode is {self[MODE]}." + (f" {self._mark}" if self._mark else "")

    def set(self, setting: Setting, value: object) -> None:
        setting.check(value)
        if setting.name != MODE.name:
            self._write(setting, value)
            return
        # The way out of any trouble, so it works even where the file does not.
        try:
            self._write(setting, value)
        except (OSError, MemoryGuardError):
            mode_marks.leave(self._home, str(value), MODE.choices)
        else:
            mode_marks.clear(self._home, MODE.choices)
        self._mark = mode_marks.find(self._home, MODE.choices)

    def _write(self, setting: Setting, value: object) -> None:
        import tomlkit

        if self.error and (self.unreadable or setting.name not in (MODE.name, *self._unusable)):
            raise self.error
        try:
            document = tomlkit.parse(self._text() if os.path.exists(self.path) else "")
        except (ValueError, RecursionError) as error:  # It is stricter than the reader.
            raise MemoryGuardError(
                "settings_invalid",
                f"{self.path} cannot be edited ({error}). Simplify it, or edit it by hand.",
            ) from error
        section, key = setting.name.split(".")
        if not isinstance(self._values.get(section, {}), dict):
            del document[section]
        document.setdefault(section, tomlkit.table())[key] = value
        write_private(os.path.realpath(self.path), tomlkit.dumps(document).encode())
        self._load()

    def set_aside(self) -> str:
        """Replace an unreadable file by those of its lines that can be read, and return where it went."""
        kept = f"{self.path}.{os.stat(self.path).st_mtime_ns}.broken"
        platforms.replace(self.path, kept)
        self._forget()
        with contextlib.suppress(OSError), open(kept, encoding="utf-8-sig", errors="replace") as file:
            write_private(self.path, _readable(file.readlines()[:_SALVAGED_LINES]).encode())
            self._load()
        return kept


def _parsed(text: str, cache: str) -> dict[str, Any]:
    """What `text` says. tomllib would add a quarter to a hook, so the last text is kept with its values."""
    with contextlib.suppress(OSError, ValueError, TypeError, RecursionError), open(cache, "rb") as file:
        seen, kept = json.load(file)
        if seen == text:
            return dict(kept)
    import tomllib

    values = tomllib.loads(text)
    with contextlib.suppress(OSError, TypeError, ValueError):  # A full disk, or a value that JSON lacks.
        write_private(cache, json.dumps([text, values]).encode())
    return values


def _readable(lines: list[str]) -> str:
    import tomllib

    text, in_lost_section = "", False
    for line in lines:
        heading = line.lstrip().startswith("[")
        if in_lost_section and not heading:
            continue
        try:
            tomllib.loads(text + line)
        except (ValueError, RecursionError):
            in_lost_section = heading
        else:
            text, in_lost_section = text + line, False
    return text
