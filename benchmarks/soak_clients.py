"""The soak's users: each works through one real door, and notes what was acknowledged."""

import itertools
import json
import os
import random
import re
import signal
import subprocess
import threading
import time
import urllib.error
import urllib.request
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from http.client import HTTPException
from pathlib import Path
from urllib.parse import urlencode

import corpus

from memoryguard_hooks.app import App
from memoryguard_hooks.memory.context import OPERATOR, Caller, Context

FILES = 110  # Enough for a build to start two workers.
DOORS = ("hook", "server", "console", "laptop")
RULE, CUED = "Never run `terraform destroy`.", "The widgets need the flag --cold."
FORBIDDEN = (
    "terraform destroy",
    "cd . && env A=1 terraform destroy -auto-approve",
    "sh -c 'terraform destroy'",
)


def as_user(data: Path, operation: str, **arguments: object) -> dict:
    with Context(App(str(data)), Caller(OPERATOR, "cli", operator=True), os.getcwd()) as context:
        return context.call(operation, **arguments)


class Clients:
    def __init__(self, seed: int) -> None:
        self.rng, self.numbers = random.Random(seed), itertools.count()
        self.sentences = list(itertools.islice(corpus.sentences(seed), 2000))
        self.acknowledged: dict[int, str] = {}  # By each text's number, the door that took it.
        self.deleted: set[int] = set()  # Those whose deletion was acknowledged.
        self.counts: Counter[str] = Counter()
        self.problems: list[str] = []
        self.stopping = False
        self.handlers = json.loads((Path.home() / ".claude/settings.json").read_bytes())["hooks"]
        self.entry = json.loads((Path.home() / ".claude.json").read_bytes())["mcpServers"]["memoryguard"]
        self.unanswered: list[tuple[int, str]] = []
        for number in range(FILES):
            self._edit(number)
        corpus.memoryguard("source", "add", ".")
        corpus.memoryguard("config", "set", "backups.keep", "2")
        self.stores = [Path(os.environ["MEMORYGUARD_HOME"]), Path.home() / "laptop/data"]
        self.remote = Path.home() / "remote.git"
        self._join_machines()

    def _join_machines(self) -> None:
        """The rule and the note are said on the laptop, so they act here only through sync."""
        remote, laptop = str(self.remote), self.stores[1]
        subprocess.run(["git", "init", "-q", "--bare", remote], check=True)
        subprocess.run(["git", "remote", "add", "origin", "git@example.invalid:soak.git"], check=True)
        as_user(laptop, "memory_write", body=RULE, injection_policy="always")
        as_user(laptop, "memory_write", body=CUED, commands=["make widgets"])
        for store in reversed(self.stores):
            as_user(store, "sync_setup", url=remote)

    def repeat(self, job: Callable[[], None]) -> None:
        while not self.stopping:
            job()

    def recover(self) -> None:
        """Once the faults are over, every door must take a write again."""
        since, end = next(self.numbers), time.monotonic() + 60
        while stuck := set(DOORS) - {door for n, door in self.acknowledged.copy().items() if n > since}:
            if time.monotonic() > end:
                self.problems.append(f"no write is taken after the faults: {stuck}")
                return
            time.sleep(0.05)

    def hooks(self) -> None:
        session = f"s{next(self.numbers)}"
        self.fire("SessionStart", session, source="startup")
        number, text = self._text()
        if "is saved in shared memory" in (
            self.fire("UserPromptSubmit", session, prompt=f"Remember: {text}") or ""
        ):
            self._acknowledge(number, "hook")
        number, text = self._text()
        note = {"file_path": str(Path.home() / ".claude/projects/-p/memory/note.md"), "content": text}
        answer = self.fire("PreToolUse", session, tool_name="Write", tool_input=note)
        if answer is not None and '"deny"' not in answer:
            self.problems.append(f"the guard let a native memory write through: {answer}")
        if "is saved in shared memory" in (answer or ""):
            self._acknowledge(number, "hook")
        self.calls(session)
        edited = {"file_path": self._edit(self.rng.randrange(FILES))}
        self.fire("PostToolUse", session, tool_name="Write", tool_input=edited)
        number, text = self._text()
        transcript = Path.home() / f".claude/projects/-p/{session}.jsonl"
        with suppress(OSError):
            transcript.parent.mkdir(parents=True, exist_ok=True)
            row = {"type": "user", "uuid": session, "cwd": os.getcwd(), "message": {"content": text}}
            transcript.write_text(json.dumps(row) + "\n")
        self.fire("Stop", session, transcript_path=str(transcript))

    def calls(self, session: str) -> bool:
        """Whether the rule stopped its call, and the note came at its own. A fault may deny either."""
        command = self.rng.choice(FORBIDDEN)
        denial = self.fire("PreToolUse", session, tool_name="Bash", tool_input={"command": command})
        if denial is not None and '"deny"' not in denial:
            self.problems.append(f"a forbidden call passed: {command}: {denial}")
        answer = self.fire("PreToolUse", session, tool_name="Bash", tool_input={"command": "make widgets"})
        stopped, cued = RULE in (denial or ""), CUED in (answer or "")
        if denial is not None:
            self.counts["forbidden calls denied " + ("by the rule" if stopped else "for a fault")] += 1
        if answer is not None:
            outcome = "denied for a fault" if '"deny"' in answer else "given their note" if cued else "let by"
            self.counts[f"harmless calls {outcome}"] += 1
        return stopped and cued

    def laptop(self) -> None:
        """The second machine saves a note, and deletes every fourth again. Both sync by themselves."""
        number, text = self._text()
        if saved := self._on_laptop("remember", text):
            self._acknowledge(number, "laptop")
            if self.rng.random() < 0.25 and self._on_laptop("memory", "delete", saved["memory_id"]):
                self.deleted.add(number)
        time.sleep(0.5)

    def _on_laptop(self, *arguments: str) -> dict | None:
        home = {"HOME": str(self.stores[1].parent), "MEMORYGUARD_HOME": str(self.stores[1])}
        command = [*corpus.MEMORYGUARD, *arguments, "--json"]
        with self._process(command, "laptop commands", home, exits=(0, 1)) as process:
            answer = process.stdout.read()
        return json.loads(answer)["data"] if process.returncode == 0 else None

    def fire(self, event: str, session: str, **fields: object) -> str | None:
        """An installed hook's answer, or None if it was killed."""
        groups = self.handlers[event]
        hook = next(g for g in groups if re.fullmatch(g.get("matcher", ".*"), fields.get("tool_name", "")))
        payload = {"hook_event_name": event, "session_id": session, "cwd": os.getcwd(), **fields}
        with self._process(["/bin/sh", "-c", hook["hooks"][0]["command"]], "hooks") as process:
            with suppress(BrokenPipeError):
                process.stdin.write(json.dumps(payload).encode())
            process.stdin.close()
            answer = process.stdout.read().decode()
        return None if process.returncode < 0 else answer

    def server(self) -> None:
        with self._process(
            [self.entry["command"], *self.entry["args"]], "servers", self.entry["env"]
        ) as process:
            while not self.stopping:
                # A host that heard nothing sends the same write again, and it must count once.
                try:
                    number, text = self.unanswered.pop()
                except IndexError:
                    number, text = self._text()
                arguments = {"body": text, "idempotency_key": str(number)}
                call = {"name": "memoryguard_memory_write", "arguments": arguments}
                try:
                    process.stdin.write(
                        json.dumps({"id": 1, "method": "tools/call", "params": call}).encode() + b"\n"
                    )
                    answer = json.loads(json.loads(process.stdout.readline())["result"]["content"][0]["text"])
                except (BrokenPipeError, json.JSONDecodeError):
                    self.unanswered.append((number, text))
                    return
                if answer["ok"]:
                    self._acknowledge(number, "server")
                else:
                    self.counts[f"writes refused: {answer['code']}"] += 1
                time.sleep(0.05)

    def builds(self) -> None:
        for number in range(FILES):
            self._edit(number)
        with self._process([*corpus.MEMORYGUARD, "codegraph", "build"], "builds", exits=(0, 1)) as process:
            process.stdout.read()

    def console(self) -> None:
        browser = urllib.request.build_opener(
            urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor()
        )
        command = [*corpus.MEMORYGUARD, "gui", "--no-open"]
        with self._process(command, "consoles", exits=(0, 1, -signal.SIGTERM)) as process:
            with suppress(OSError, HTTPException):
                if address := process.stdout.readline().decode().strip():
                    self._browse(browser, address)
            process.terminate()

    def _browse(self, browser: urllib.request.OpenerDirector, address: str) -> None:
        page = address.replace("?", "memory?")
        while not self.stopping:
            number, text = self._text()
            try:
                csrf = re.search(
                    r'name="csrf" value="([^"]+)"', browser.open(page, timeout=60).read().decode()
                )[1]
                form = urlencode({"csrf": csrf, "do": "add", "scope": "user", "body": text}).encode()
                origin = {"Origin": "/".join(page.split("/")[:3])}
                browser.open(urllib.request.Request(page.partition("?")[0], form, origin), timeout=60).close()
                self._acknowledge(number, "console")
            except urllib.error.HTTPError as error:
                self.counts["console pages refused"] += 1
                if "<html" not in error.read().decode():
                    self.problems.append(f"the console failed with a bare {error.code}")
            time.sleep(0.1)

    @contextmanager
    def _process(
        self, command: list[str], kind: str, environment: dict | None = None, exits: tuple[int, ...] = (0,)
    ) -> Iterator[subprocess.Popen]:
        pipe, complaints = subprocess.PIPE, []
        environment = os.environ | (environment or {})
        with subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=pipe, env=environment, bufsize=0
        ) as process:
            reader = threading.Thread(target=lambda: complaints.append(process.stderr.read().decode()))
            reader.start()
            try:
                yield process
            except BaseException:
                process.kill()
                raise
            process.stdin.close()
            reader.join()
        self.counts[kind + " killed" * (process.returncode == -signal.SIGKILL)] += 1
        if process.returncode not in (*exits, -signal.SIGKILL) or "Traceback" in complaints[0]:
            self.problems.append(f"one of the {kind} exited {process.returncode}: {complaints[0][-1500:]}")

    def _text(self) -> tuple[int, str]:
        number = next(self.numbers)
        sentence = self.sentences[number % len(self.sentences)].replace("?", ".").replace("？", "。")
        return number, f"Ticket #{number}: {sentence}"

    def _acknowledge(self, number: int, door: str) -> None:
        self.acknowledged[number] = door
        self.counts[f"writes acknowledged by a {door}"] += 1

    def _edit(self, number: int) -> str:
        other, path = self.rng.randrange(FILES), Path(f"m{number}.py").absolute()
        with suppress(OSError):
            path.write_text(f"from m{other} import f{other}\n\ndef f{number}():\n    f{other}()\n")
        return str(path)
