"""What driving any real host takes: its binary, a scripted model on loopback, and a record of the run."""

import contextlib
import json
import os
import signal
import subprocess
import threading
import time
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryFile

PACKAGES = Path(__file__).parents[2] / ".hosts" / "node_modules"
PREFIX = "mcp__memoryguard__"
# Only ends a hang; no test depends on how long a host takes.
PATIENCE = 120


def flatten(value):
    """Every string nested in a JSON value, as one text."""
    if isinstance(value, dict | list):
        return "\n".join(map(flatten, value.values() if isinstance(value, dict) else value))
    return value if isinstance(value, str) else ""


def text_of(content):
    """A tool result's text, which both APIs give as a string or as blocks."""
    return content if isinstance(content, str) else "\n".join(block.get("text", "") for block in content)


def fresh_id(prefix):
    return f"{prefix}_{uuid.uuid4().hex[:24]}"


def say(text):
    return {"say": text}


def cut_off():
    """The step at which the host is killed, as it waits for the model."""
    return {"cut_off": True}


def rate_limited():
    """The step at which the model refuses, and the host gives the turn up."""
    return {"status": 429}


def filling_the_context(step):
    """The step, reporting so many tokens that the host compacts before its next request."""
    return step | {"tokens": 990_000}


class Run:
    """One run of a host. Each request takes a step of its role's script; after that the model says "done".

    A function in a script is given its request's text, and returns the steps that take its place.
    """

    def __init__(self, script, subagent):
        self.scripts = {"main": list(script), "subagent": list(subagent)}
        # (role, body) in order of arrival. Roles: main, subagent, compaction and side.
        self.requests = []
        # The ids that the model gave its tool calls.
        self.calls = {"main": [], "subagent": []}
        self.stdout = self.stderr = ""
        self.process, self.killed, self.refused = None, False, False

    def bodies(self, role="main"):
        return [body for each, body in self.requests if each == role]

    def sent(self, role="main"):
        """The text of each request that reached the model."""
        return [flatten(body) for body in self.bodies(role)]

    @property
    def events(self):
        return [json.loads(line) for line in self.stdout.split("\n") if line.startswith("{")]

    def results(self, role="main"):
        """What the model was told of each of its tool calls."""
        told = {call: text for body in self.bodies(role) for call, text in self.tool_results(body)}
        return [told[call] for call in self.calls[role]]

    def answer(self, path, body):
        role = self.role(path, body)
        self.requests.append((role, body))
        script = self.scripts.get(role)
        if script and callable(script[0]):
            script[:1] = script[0](flatten(body))
        step = (
            script.pop(0) if script else say("<summary>So far.</summary>" if role == "compaction" else "done")
        )
        if "cut_off" in step:
            return self.cut_off()
        if "status" in step:
            self.refused = True
            return step["status"]
        events = self.reply(role, {"tokens": 100} | step, body)
        return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)

    def cut_off(self):
        """Kill the host once its transcript, which a script outruns, has the last result."""
        marks, deadline = self.calls["main"][-1:], time.monotonic() + PATIENCE
        while marks and time.monotonic() < deadline and not self.has_written_result(marks[0]):
            time.sleep(0.05)
        self.killed = True
        _end(self.process)
        return ""

    def has_written_result(self, call):
        rows = (row for path in Path.home().rglob("*.jsonl") for row in path.read_text().splitlines())
        return any(call in row and ('"tool_result"' in row or 'call_output"' in row) for row in rows)

    @contextlib.contextmanager
    def serving(self):
        """Play the model, and yield its address."""
        run = self

        class Handler(BaseHTTPRequestHandler):
            def log_message(self, *arguments):
                pass

            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                if isinstance(answer := run.answer(self.path, body), int):
                    self.send_error(answer)
                    return
                if not (stream := answer.encode()):
                    return
                self.send_response(200)
                self.send_header("Content-Type", "text/event-stream")
                self.send_header("Content-Length", str(len(stream)))
                self.end_headers()
                self.wfile.write(stream)

        with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
            threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
            try:
                yield f"http://127.0.0.1:{server.server_port}"
            finally:
                server.shutdown()


class Rig:
    """A real host, run in the test's scratch environment."""

    def __init__(self, binary, temporary):
        self.binary, self.temporary = binary, temporary

    @classmethod
    def find(cls):
        """The binary in the platform package: npm ran no install script to link it."""
        return next((path for path in sorted(PACKAGES.glob(cls.binary_glob)) if path.is_file()), None)

    @property
    def folder(self):
        return Path(os.environ.get(self.variable) or Path.home() / f".{self.name}")

    @property
    def hooks_file(self):
        return self.folder / self.hooks_name

    @contextlib.contextmanager
    def started(self, arguments, env, **options):
        env = os.environ | {"TMPDIR": str(self.temporary)} | env
        command = [self.binary, *arguments]
        with subprocess.Popen(command, env=env, text=True, start_new_session=True, **options) as process:
            watchdog = threading.Timer(PATIENCE, _end, [process])
            watchdog.start()
            try:
                yield process
            finally:
                watchdog.cancel()
                _end(process)

    def finish(self, run, arguments, env, prompt, cwd):
        # Files, since a pipe would keep us waiting for any child that inherited it.
        with TemporaryFile() as out, TemporaryFile() as err:
            with self.started(arguments, env, cwd=cwd, stdin=subprocess.PIPE, stdout=out, stderr=err) as host:
                run.process = host
                host.communicate(prompt)
            out.seek(0)
            err.seek(0)
            run.stdout, run.stderr = out.read().decode(), err.read().decode()
        assert host.returncode == 0 or run.killed or run.refused, run.stdout + run.stderr
        assert not any(run.scripts.values()), "The host ended before the script did."
        return run


def _end(process):
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
