"""The product's real doors, as tests use them. Everything runs in the scratch home of `conftest.py`."""

import contextlib
import io
import json
import os
import random
import re
import string
import subprocess
import sys
import tomllib
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import pytest

from memoryguard_hooks import MemoryGuardError
from memoryguard_hooks.app import App
from memoryguard_hooks.cli import main
from memoryguard_hooks.memory.context import OPERATOR, Caller, Context
from memoryguard_hooks.system.home import data_directory

MEMORYGUARD = str(Path(sys.executable).with_name("memoryguard"))
PAYLOADS = Path(__file__).parent / "payloads"


def data() -> Path:
    return Path(data_directory())


def git(cwd, *arguments):
    config = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "maintenance.auto=false"]
    subprocess.run(["git", *config, *map(str, arguments)], cwd=cwd, check=True, capture_output=True)


def repository(path, remote=None):
    path.mkdir(parents=True)
    git(path, "init", "-q")
    git(path, "commit", "-q", "--allow-empty", "-m", f"Start {path}")
    if remote:
        git(path, "remote", "add", "origin", remote)
    return path


def write_files(folder, texts):
    for name, text in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())


def token():
    """A GitHub-shaped token, made at run time so that none is committed."""
    return "ghp_" + "".join(random.choices(string.ascii_letters + string.digits, k=36))


def seeds(count):
    """For a costly property test. `make quick` tries a quarter of them."""
    return [pytest.param(seed, marks=pytest.mark.slow if seed % 4 else ()) for seed in range(count)]


def files_holding(text):
    return [path.name for path in data().rglob("*") if path.is_file() and text.encode() in path.read_bytes()]


def run(*arguments, cwd=None, stdin=None):
    result = subprocess.run(
        [MEMORYGUARD, *map(str, arguments)], cwd=cwd, input=stdin or "", capture_output=True, text=True
    )
    assert "Traceback" not in result.stderr
    return result


def _in_this_process(arguments, cwd):
    """A command's exit code, and what it prints. This saves most of a process's time."""
    # Not click's runner: a library first imported under it would keep its stand-in for stderr.
    stdin, stdout = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    with (
        contextlib.chdir(cwd) if cwd else contextlib.nullcontext(),
        patch.multiple(sys, argv=["memoryguard", *map(str, arguments)], stdin=stdin, stdout=stdout),
        pytest.raises(SystemExit) as ending,
    ):
        main.run()
    return ending.value.code or 0, stdout.buffer.getvalue().decode()


def said(*arguments, cwd=None):
    """What a command that must succeed prints, in this process."""
    code, printed = _in_this_process(arguments, cwd)
    assert code == 0, printed
    return printed


def cli(*arguments, cwd=None):
    """The data of a command that must succeed, in this process."""
    return json.loads(said(*arguments, "--json", cwd=cwd))["data"]


def cli_process(*arguments, cwd=None):
    """The same from a process of its own, for when that is the point."""
    result = run(*arguments, "--json", cwd=cwd)
    assert result.returncode == 0, result.stdout + result.stderr
    return json.loads(result.stdout)["data"]


def refused(*arguments, cwd=None):
    """The envelope of a command that must fail, in this process."""
    code, printed = _in_this_process([*arguments, "--json"], cwd)
    assert code == 1, printed
    return json.loads(printed)


def refused_process(*arguments, cwd=None):
    """The same from a process of its own."""
    result = run(*arguments, "--json", cwd=cwd)
    assert result.returncode == 1, result.stdout + result.stderr
    return json.loads(result.stdout)


def fails(operation, /, **arguments):
    """The code of the error that an operation must raise."""
    with pytest.raises(MemoryGuardError) as caught:
        operation(**arguments)
    return caught.value.code


class Actor:
    """Calls the catalog in this process: `Actor("claude").memory_write(body=...)`."""

    def __init__(self, name=OPERATOR, cwd=None, session=""):
        operator = name == OPERATOR
        self.caller = Caller(name, "cli" if operator else "mcp", "" if operator else name, session)
        self.caller = self.caller._replace(operator=operator)
        self.cwd, self.app = cwd, None

    def context(self):
        if not self.app or self.app.home != str(data()):
            self.app = App(str(data()))
        return Context(self.app, self.caller, str(self.cwd or Path.cwd()))

    def __getattr__(self, operation):
        def call(**arguments):
            with self.context() as context:
                return context.call(operation, **arguments)

        return call

    def write(self, body, **arguments):
        return self.memory_write(body=body, **arguments)

    def rule(self, body, **arguments):
        return self.memory_write(body=body, injection_policy="always", **arguments)

    def bodies(self, **filters):
        return sorted(record["body"] for record in self.memory_list(limit=1000, **filters)["items"])

    def rules(self):
        return [rule["body"] for rule in self.context_bootstrap(task="")["mandatory"]]

    def status_of(self, result):
        return self.memory_read(memory_id=result["memory_id"])["status"]


class Answer(NamedTuple):
    """What a host makes of a hook's output."""

    output: dict

    @property
    def context(self):
        return self.output.get("hookSpecificOutput", {}).get("additionalContext", "")

    @property
    def denial(self):
        specific = self.output.get("hookSpecificOutput", {})
        return specific["permissionDecisionReason"] if specific.get("permissionDecision") == "deny" else ""

    @property
    def question(self):
        specific = self.output.get("hookSpecificOutput", {})
        return specific["permissionDecisionReason"] if specific.get("permissionDecision") == "ask" else ""

    @property
    def notice(self):
        return self.output.get("systemMessage", "")


class Host:
    """Runs the commands that were really installed for a host, as that host would."""

    def __init__(self, name, session="s1", cwd=None):
        self.name, self.session, self.cwd = name, session, cwd
        variable = {"claude": "CLAUDE_CONFIG_DIR", "codex": "CODEX_HOME"}.get(name, "")
        self.folder = Path(os.environ.get(variable) or Path.home() / f".{name}")
        self.hooks_file = self.folder / ("settings.json" if name == "claude" else "hooks.json")
        self.launcher = Path.home() / ".local/state/memoryguard-hooks" / name / "memoryguard-hook.sh"
        self.native = self.folder / {"claude": "projects/-shop/memory", "codex": "memories"}.get(
            name, "memory"
        )

    def lose_the_package(self):
        for profile in self.launcher.parent.glob("*.profile"):
            profile.write_text(profile.read_text().replace("script=", "script=/gone"))

    def handlers(self, event, tool=""):
        groups = json.loads(self.hooks_file.read_bytes())["hooks"].get(event, [])
        return [
            h
            for group in groups
            if re.fullmatch(group.get("matcher", ".*"), tool)
            for h in group.get("hooks", [group])
        ]

    def send(self, event, payload: bytes, tool=""):
        handlers = self.handlers(event, tool)
        if not handlers:
            return Answer({})
        (handler,) = handlers
        command = [handler["command"], *handler["args"]] if "args" in handler else handler["command"]
        result = subprocess.run(command, shell="args" not in handler, input=payload, capture_output=True)
        assert result.returncode == 0, result.stderr
        assert b"Traceback" not in result.stderr
        return Answer(json.loads(result.stdout or "{}"))

    def fire(self, event, **fields):
        payload = {"hook_event_name": event, "session_id": self.session, "cwd": str(self.cwd or Path.cwd())}
        return self.send(event, json.dumps(payload | fields).encode(), fields.get("tool_name", ""))

    def start(self, source="startup"):
        return self.fire("SessionStart", source=source)

    def prompt(self, text, **fields):
        return self.fire("UserPromptSubmit", prompt=text, **fields)

    def stop(self, **fields):
        return self.fire("Stop", **fields)

    def shell(self, command, **fields):
        return self.fire("PreToolUse", tool_name="Bash", tool_input={"command": command}, **fields)

    def read(self, path, **fields):
        if self.name == "codex":
            return self.shell(f"sed -n 1,200p {path}", **fields)
        return self.fire("PostToolUse", tool_name="Read", tool_input={"file_path": str(path)}, **fields)

    def fail(self, command, output, **fields):
        call = {"tool_name": "Bash", "tool_input": {"command": command}, **fields}
        if self.name == "codex":
            return self.fire("PostToolUse", tool_response=output, **call)
        return self.fire("PostToolUseFailure", error=f"Exit code 1\n{output}", **call)

    def write(self, path, text):
        if self.name != "codex":
            return self.fire(
                "PreToolUse", tool_name="Write", tool_input={"file_path": str(path), "content": text}
            )
        lines = "".join(f"+{line}\n" for line in text.splitlines())
        patch = f"*** Begin Patch\n*** Add File: {path}\n{lines}*** End Patch\n"
        return self.fire("PreToolUse", tool_name="apply_patch", tool_input={"command": patch})

    def server_entry(self):
        if self.name == "codex":
            return tomllib.loads((self.folder / "config.toml").read_text())["mcp_servers"]["memoryguard"]
        folder = self.folder if "CLAUDE_CONFIG_DIR" in os.environ else Path.home()
        return json.loads((folder / ".claude.json").read_bytes())["mcpServers"]["memoryguard"]

    def server(self):
        return Server(self.server_entry(), self.cwd)


class Server:
    """An MCP server process, started from its entry and spoken to line by line."""

    def __init__(self, entry, cwd=None):
        command, pipe = [entry["command"], *entry["args"]], subprocess.PIPE
        self.process = subprocess.Popen(
            command, cwd=cwd, env=os.environ | entry["env"], stdin=pipe, stdout=pipe
        )

    def tell(self, line: bytes):
        self.process.stdin.write(line + b"\n")
        self.process.stdin.flush()

    def exchange(self, line: bytes):
        self.tell(line)
        return json.loads(self.process.stdout.readline())

    def request(self, method, **params):
        return self.exchange(
            json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode()
        )

    def call(self, tool, meta=None, **arguments):
        result = self.request("tools/call", name=f"memoryguard_{tool}", arguments=arguments, _meta=meta)[
            "result"
        ]
        envelope = json.loads(result["content"][0]["text"])
        assert result["isError"] != envelope["ok"]
        return envelope

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.process.communicate(timeout=30)
