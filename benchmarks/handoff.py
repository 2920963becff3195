"""How long a hand-off from a large transcript takes, and how long its text is."""

import argparse
import json
import re
import resource
import statistics
import subprocess
import sys
import time
import uuid
from pathlib import Path

import corpus
from history import MB, ROOT, Conversation, settle, transcript
from speed import BASELINE

REQUEST = "Add retries to the invoice uploader. Do not touch the billing schema."
FAILURE = "FAILED tests/test_upload.py::test_backoff"


class Claude(Conversation):
    def step(self, tool: str, given: dict[str, str], output: str, failed: bool = False) -> str:
        key = f"toolu_{uuid.uuid4().hex}"
        call = {"type": "tool_use", "id": key, "name": tool, "input": given}
        result = {"tool_use_id": key, "type": "tool_result", "content": output, "is_error": failed}
        return self.row("call", [call]) + self.row("result", [result], toolUseResult=output)

    def row(self, shape: str, content: object, **more: object) -> str:
        return super().row(shape, content, parentUuid=str(uuid.uuid4()), timestamp=now(), **more)

    def said(self, role: str, text: str) -> str:
        return self.row(role, [{"type": "text", "text": text}])

    def edited(self, path: Path, text: str) -> str:
        return self.step("Write", {"file_path": str(path), "content": text}, "File created")

    def ran(self, command: str, output: str, code: int) -> str:
        return self.step("Bash", {"command": command}, f"Exit code {code}\n{output}", bool(code))


class Codex(Conversation):
    def __init__(self, project: Path, seed: int) -> None:
        super().__init__(project, seed)
        recorded = (ROOT / "tests/payloads/codex/rollout.jsonl").read_text(encoding="utf-8").splitlines()
        self.meta, self.completed = json.loads(recorded[0]), json.loads(recorded[13])
        self.meta["payload"]["cwd"] = str(project)

    def item(self, kind: str, **fields: object) -> str:
        payload = self.completed["payload"] | {"item": {"type": kind, "id": uuid.uuid4().hex, **fields}}
        return json.dumps(self.completed | {"timestamp": now(), "payload": payload}) + "\n"

    def said(self, role: str, text: str) -> str:
        kind = "UserMessage" if role == "user" else "AgentMessage"
        return self.item(kind, content=[{"type": "text", "text": text}])

    def edited(self, path: Path, text: str) -> str:
        return self.item("FileChange", changes={str(path): {"content": text}}, status="completed")

    def ran(self, command: str, output: str, code: int) -> str:
        return self.item(
            "CommandExecution", command=["sh", "-c", command], aggregated_output=output, exit_code=code
        )


class Cursor(Conversation):
    """Its transcripts have no results, so the failure is only in the command."""

    def line(self, role: str, **block: object) -> str:
        return json.dumps({"role": role, "message": {"content": [block]}}) + "\n"

    def said(self, role: str, text: str) -> str:
        return self.line(role, type="text", text=text)

    def edited(self, path: Path, text: str) -> str:
        return self.line(
            "assistant", type="tool_use", name="Write", input={"path": str(path), "contents": text}
        )

    def ran(self, command: str, output: str, code: int) -> str:
        return self.line(
            "assistant", type="tool_use", name="Shell", input={"command": f"echo {output[-60:]}"}
        )


Host = Claude | Codex | Cursor


def now() -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S.000Z", time.gmtime())


def write(project: Path, host: Host, size: int, tools: bool) -> None:
    path = transcript(project, "large")
    if isinstance(host, Codex):
        path = project.parent / ".codex" / "sessions" / "rollout-large.jsonl"
    elif isinstance(host, Cursor):
        slug = re.sub(r"[^A-Za-z0-9]", "-", str(project)).lstrip("-")
        path = project.parent / ".cursor" / "projects" / slug / "agent-transcripts" / "large.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8") as file:
        file.write(
            (json.dumps(host.meta) + "\n" if isinstance(host, Codex) else "") + host.said("user", REQUEST)
        )
        while file.tell() < size:
            rows = [host.said("user", next(host.sentences))]
            for _ in range(host.rng.randint(0, 6) if tools else 0):
                rows.append(
                    host.edited(project / f"module_{host.rng.randrange(200)}.py", host.some_code(600))
                )
                rows.append(host.ran("pytest -q", host.some_code(2500), int(host.rng.random() < 0.2)))
            file.write("".join([*rows, host.said("assistant", next(host.sentences))]))
        file.write(host.ran("pytest -q", f"{host.some_code(2500)}\n{FAILURE}", 1))


def timed(command: list[str], stdin: str = "") -> tuple[float, str]:
    started = time.perf_counter()
    printed = subprocess.run(command, input=stdin, capture_output=True, text=True, check=True).stdout
    return time.perf_counter() - started, printed


def cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def report(maker: type[Host], size: int, tools: bool, rounds: int) -> None:
    with corpus.scratch_home() as project:
        launcher = corpus.hook("prompt")

        def ask() -> tuple[float, float, float, int]:
            payload = {
                "hook_event_name": "UserPromptSubmit",
                "session_id": uuid.uuid4().hex,
                "cwd": str(project),
            }
            started = cpu()
            seconds, printed = timed(launcher, json.dumps(payload | {"prompt": "handoff"}))
            given = json.loads(printed)["hookSpecificOutput"]["additionalContext"]
            if given.endswith("handoff_read."):  # Too long for a hook.
                more, given = timed([*corpus.MEMORYGUARD, "handoff"])
                seconds += more
            ended = cpu()
            timed(BASELINE)
            return seconds, ended - started, (ended - started) / (cpu() - ended), len(given)

        ask()  # Compiles the hook's modules and caches the plugins.
        write(project, maker(project, 1), size, tools)
        first = ask()[1]
        settle(1)  # The conversation is archived in the background.
        seconds, used, ratios, lengths = zip(*(ask() for _ in range(rounds)), strict=True)
        text = timed([*corpus.MEMORYGUARD, "handoff"])[1]
        assert REQUEST in text and FAILURE in text and min(lengths) > len(text) // 2, text
        title = f"{maker.__name__}, {'with tool calls' if tools else 'short turns only'}"
        median = (
            f"{statistics.median(used):8.2f}{statistics.median(ratios):7.1f}{statistics.median(seconds):7.2f}"
        )
        print(f"{title:26}{first:7.2f}{median}{max(lengths):12,}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=50)
    parser.add_argument("--rounds", type=int, default=9)
    options = parser.parse_args()
    print(
        f"Python {sys.version.split()[0]}, a prompt hook's CPU, {options.megabytes} MB (targets: 1 s, 2,500)"
    )
    print(f"{'':26}{'first':>7}{'median':>8}{'ratio':>7}{'clock':>7}{'characters':>12}")
    for maker, tools in ((Claude, True), (Codex, True), (Claude, False), (Cursor, True)):
        report(maker, options.megabytes * MB, tools, options.rounds)


if __name__ == "__main__":
    main()
