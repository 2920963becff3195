"""A pytest plugin for plugin authors: the `fake_home` fixture, and a conformance suite for providers.

Load it with `-p memoryguard_hooks.testing`.
"""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from io import StringIO
from pathlib import Path
from typing import Any

import pytest
import tomlkit
from ruamel.yaml import YAML

from .app import App
from .hosts.events import Event, EventKind, Reply
from .hosts.provider import Provider
from .hosts.setup import Setup
from .hosts.wants import ConfigFile, Entry, Hooks, Item, Member
from .install import probes
from .install.documents import value_at
from .install.editing import read_config
from .memory import rules
from .memory.context import OPERATOR, Caller, Context
from .system.home import data_directory
from .system.settings import BACKUPS, MODE

__all__ = ["ProviderConformance", "fake_home"]

_STRUCTURED = ("json", "jsonc", "toml", "yaml")
_OWN_WORDS = "The user's own words."


@pytest.fixture
def fake_home(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    """A scratch home and working directory, in an empty environment: XDG_* and the like could point out."""
    for name in list(os.environ):
        if not name.startswith(("PYTEST_", "SYSTEMROOT")):
            monkeypatch.delenv(name)
    home = tmp_path / "home"
    home.mkdir()
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("PATH", os.defpath)
    monkeypatch.setenv("LANG", "C.UTF-8")
    if sys.platform == "win32":
        monkeypatch.setenv("USERPROFILE", str(home))
    monkeypatch.chdir(home)
    return home


class ProviderConformance:
    """Subclass this as `Test...`, and set `name` to that of an installed provider."""

    name: str

    def prepare(self) -> None:
        """Make the fake home look as it does once the host is installed."""
        os.makedirs(self.provider.config_folder())

    def write_payload(self, path: str) -> dict[str, Any]:
        """The guard's payload for writing `path`. Override it if the host has no `tool_input.file_path`."""
        return self._payload("guard") | {"tool_input": {"file_path": path, "content": "Builds use Bazel."}}

    @pytest.fixture(autouse=True)
    def _machine(self, fake_home: Path, monkeypatch: pytest.MonkeyPatch) -> Iterator[None]:
        # Outside the home, which must be left exactly as it was found.
        monkeypatch.setenv("MEMORYGUARD_HOME", str(fake_home.with_name("data")))
        self.home, self.project = fake_home, fake_home / "project"
        self.project.mkdir()
        monkeypatch.chdir(self.project)
        operator = Caller(OPERATOR, "cli", operator=True)
        with Context(App(data_directory(), rescan=True), operator, str(self.project)) as self._context:
            provider = self._context.plugins.provider(self.name)
            assert provider, (
                f"No provider {self.name!r} loads. Install its package; see `memoryguard doctor`."
            )
            self.provider: Provider = provider
            self.prepare()
            self._setup = Setup(provider, self._context.home, str(self.project))
            yield

    def test_repair_is_repeatable_and_remove_restores_the_home(self) -> None:
        found = _snapshot(self.home)
        assert self._edit("repair")["changes"]
        installed = _snapshot(self.home)
        assert self._edit("repair")["changes"] == []
        assert _snapshot(self.home) == installed != found
        self._edit("remove")
        assert _snapshot(self.home) == found

    def test_foreign_content_survives(self) -> None:
        files = [file for file in self._setup.files() if file.format != "text"]
        for file in files:
            _write(file.path, _foreign_text(file))
        found = _snapshot(self.home)
        self._edit("repair")
        for file in files:
            assert _OWN_WORDS in Path(file.path).read_text("utf-8")
            if file.format in _STRUCTURED:
                assert _contains(read_config(file), _foreign_data(file)), file.path
        self._edit("remove")
        assert _snapshot(self.home) == found

    def test_a_config_that_does_not_parse_is_left_alone(self) -> None:
        path = [file.path for file in self._setup.files() if file.format in _STRUCTURED][-1]
        _write(path, '{"unfinished": [\n')
        found = _snapshot(self.home)
        answer = _memoryguard("provider", "repair", self.name)
        assert not answer["ok"]
        assert path in answer["error"]
        assert _snapshot(self.home) == found

    def test_doctor_runs_the_hooks_and_shakes_hands_with_the_server(self) -> None:
        self._context.call("provider_install", providers=[self.name])
        findings = {each["check"]: each for each in _memoryguard("doctor")["data"]["findings"]}
        assert findings[f"{self.name} hooks"]["level"] == "ok", findings
        assert findings[f"{self.name} MCP"]["level"] == "ok", findings
        assert "log" not in findings, findings["log"]

    def test_a_full_pack_of_rules_arrives_whole_within_the_context_limit(self) -> None:
        self._install_hooks()
        pack = [f"Rule {n}: 確認 " + " ".join(f"step{n}x{step}" for step in range(90)) for n in range(6)]
        for body in pack:
            self._context.call("memory_write", body=body, injection_policy="always")
        kinds: list[EventKind] = [kind for kind in ("session", "subagent", "prompt") if kind in self._hooks]
        assert kinds, "Rules need a session or a prompt hook."
        for kind in kinds:
            text = max(_strings(self._fire(kind)), key=len, default="")
            assert [body for body in pack if body not in text] == []
            assert rules.units(text) <= self.provider.context_limit
            self._context.runtime.sweep(everything=True)  # So that the next kind meets a fresh context.

    def test_a_corrupt_store_denies_at_the_guard_while_prompts_go_on(self) -> None:
        self._install_hooks()
        self._corrupt_the_store()
        for kind in self._hooks:
            reply = self._fire(kind)
            if kind == "guard":
                assert self._denial(reply).startswith("MemoryGuard denied this call")
            elif kind in ("session", "subagent", "prompt"):
                warning = next((text for text in _strings(reply) if "rules are missing" in text), "")
                assert warning
                assert reply == self._encoded(kind, Reply(context=warning, notice=warning))
            else:
                assert reply == self._encoded(kind, Reply())

    def test_bad_payloads_never_crash_a_hook(self) -> None:
        self._install_hooks()
        for kind in self._hooks:
            mistyped = {key: value if "event" in key else [7] for key, value in self._payload(kind).items()}
            junk = (b"\xff{", b"{}") if kind in ("guard", "prompt") else ()
            for payload in (*junk, json.dumps(mistyped).encode()):
                reply = self._send(kind, payload)
                assert not any("Unexpected" in text for text in _strings(reply)), (
                    "Raise ValueError in decode."
                )

    def test_paused_hooks_do_nothing(self) -> None:
        self._install_hooks()
        self._context.settings.set(MODE, "paused")
        self._corrupt_the_store()  # Any hook that did its work would now have something to say.
        for kind in self._hooks:
            assert self._fire(kind) == self._encoded(kind, Reply())

    def test_native_memory_is_guarded_and_other_files_are_not(self) -> None:
        self._install_hooks()
        if "guard" not in self._hooks:
            pytest.skip(f"{self.provider.title} has no guard hook.")
        assert self._guard(str(self.project / "notes.md")) == self._encoded("guard", Reply())
        for place in self.provider.native_memory(Event("guard", {}, "probe", str(self.project))):
            path = place if os.path.splitext(place)[1] else os.path.join(place, "note.md")
            assert "native memory files are not written" in self._denial(
                self._guard(path.replace("*", "any"))
            )

    def _edit(self, verb: str) -> Any:
        answer = _memoryguard("provider", verb, self.name)
        assert answer["ok"], answer
        return answer["data"][0]

    def _install_hooks(self) -> None:
        if not any(isinstance(want, Hooks) for file in self._setup.files() for want in file.wants):
            pytest.skip(f"{self.provider.title} has no hooks.")
        self._context.call("provider_install", providers=[self.name])
        self._context.settings.set(BACKUPS, 0)  # A detached backup job would outlive the test.
        self._hooks = dict(probes.installed_hooks(self._setup))
        assert self._hooks

    def _corrupt_the_store(self) -> None:
        self._context.__exit__()
        for suffix in ("-wal", "-shm"):
            Path(self._context.store_path + suffix).unlink(missing_ok=True)
        Path(self._context.store_path).write_bytes(b"not a database\n" * 500)

    def _payload(self, kind: EventKind) -> dict[str, Any]:
        return self.provider.sample_payload(kind, str(self.project))

    def _send(self, kind: EventKind, payload: bytes) -> Any:
        result = probes.run_hook(self._hooks[kind], payload)
        assert (result.returncode, result.stderr) == (0, b"")
        return json.loads(result.stdout or "{}")

    def _fire(self, kind: EventKind) -> Any:
        return self._send(kind, json.dumps(self._payload(kind)).encode())

    def _guard(self, path: str) -> Any:
        return self._send("guard", json.dumps(self.write_payload(path)).encode())

    def _encoded(self, kind: EventKind, reply: Reply) -> dict[str, Any]:
        return self.provider.encode(kind, reply) or {}

    def _denial(self, reply: Any) -> str:
        """The reason, if `reply` is how this provider denies."""
        reasons = (t for t in _strings(reply) if _contains(reply, self._encoded("guard", Reply(deny=t))))
        return next(reasons, "")


def _memoryguard(*arguments: str) -> Any:
    command = [sys.executable, "-P", "-m", "memoryguard_hooks", *arguments, "--json"]
    result = subprocess.run(command, capture_output=True, check=False)
    assert result.stdout, result.stderr
    return json.loads(result.stdout)


def _snapshot(folder: Path) -> dict[Path, bytes | None]:
    return {path: path.read_bytes() if path.is_file() else None for path in folder.rglob("*")}


def _write(path: str, text: str) -> None:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    Path(path).write_text(text, "utf-8")


def _foreign_data(file: ConfigFile) -> dict[str, Any]:
    """Somebody else's neighbour for each thing that the provider wants."""
    data: dict[str, Any] = {"foreign": _OWN_WORDS}

    def put(path: tuple[str, ...], value: object) -> None:
        for depth, key in enumerate(path):
            value_at(data, path[:depth]).setdefault(key, value if depth == len(path) - 1 else {})

    for want in file.wants:
        if isinstance(want, Entry):
            put((*want.path[:-1], "other"), {"command": "other"})
        elif isinstance(want, Item):
            put(want.path, [{want.key: "other", "command": "other"}])
        elif isinstance(want, Member):
            put(want.path, ["other"])
        elif isinstance(want, Hooks):
            handler = {"type": "command", "command": "true"}
            for event, groups in want.events.items():
                put((*want.path, event), [{"hooks": [handler]} if "hooks" in groups[0] else handler])
    return data


def _foreign_text(file: ConfigFile) -> str:
    data, text = _foreign_data(file), StringIO()
    if file.format == "toml":
        return "# A comment.\n" + tomlkit.dumps(data)
    if file.format == "yaml":
        YAML().dump(data, text)
        return "# A comment.\n" + text.getvalue()
    if file.format == "markdown":
        return f"{_OWN_WORDS}\n"
    return "// A comment.\n" * (file.format == "jsonc") + json.dumps(data, indent=3)


def _contains(whole: Any, part: Any) -> bool:
    if isinstance(part, dict):
        return isinstance(whole, dict) and all(_contains(whole.get(key), part[key]) for key in part)
    if isinstance(part, list):
        return isinstance(whole, list) and all(each in whole for each in part)
    return bool(whole == part)


def _strings(value: Any) -> list[str]:
    if isinstance(value, dict | list):
        return [t for each in (value.values() if isinstance(value, dict) else value) for t in _strings(each)]
    return [value] if isinstance(value, str) else []
