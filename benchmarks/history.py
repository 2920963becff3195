"""History's speed: importing transcripts, a stop hook on a large one, and searching many turns."""

import argparse
import itertools
import json
import os
import random
import shutil
import statistics
import sys
import time
import uuid
from collections.abc import Iterator
from pathlib import Path

import corpus
from speed import BASELINE, measure

ROOT = Path(__file__).parent.parent
MB = 10**6


class Conversation:
    """Rows in the shape of a recorded Claude Code transcript, with generated text in them."""

    def __init__(self, project: Path, seed: int) -> None:
        recorded = (ROOT / "tests/payloads/claude/transcript.jsonl").read_text(encoding="utf-8").splitlines()
        rows = [json.loads(line) | {"cwd": str(project)} for line in recorded]
        self.shapes = {"user": rows[4], "assistant": rows[6], "call": rows[7], "result": rows[9]}
        self.rng, self.sentences = random.Random(seed), corpus.sentences(seed)
        self.code = "".join(p.read_text(encoding="utf-8") for p in sorted(ROOT.glob("codegraph/**/*.py")))
        self.archived = 0

    def row(self, shape: str, content: object, **more: object) -> str:
        row = self.shapes[shape]
        message = row["message"] | {"content": content}
        if "id" in message:
            message["id"] = f"msg_{uuid.uuid4().hex}"
        fields = row | {"uuid": str(uuid.uuid4()), "message": message} | more
        return json.dumps(fields, ensure_ascii=False, separators=(",", ":")) + "\n"

    def words(self, role: str, sentences: int) -> str:
        text = " ".join(itertools.islice(self.sentences, sentences))
        self.archived += len(text.encode())
        return self.row(role, [{"type": "text", "text": text}])

    def some_code(self, usual: int) -> str:
        start = self.rng.randrange(len(self.code) // 2)
        return self.code[start : start + int(self.rng.expovariate(1 / usual))]

    def exchange(self, tools: bool) -> str:
        """A prompt, about six tool calls with a remark before every other one, and a reply."""
        rows = [self.words("user", self.rng.randint(1, 3))]
        for step in range(self.rng.randint(0, 12) if tools else 0):
            rows += [self.words("assistant", 1)] if step % 2 else []
            rows.append(self.row("call", [{"type": "tool_use", "input": {"content": self.some_code(600)}}]))
            output = self.some_code(2500)  # The host writes it twice.
            rows.append(
                self.row("result", [{"type": "tool_result", "content": output}], toolUseResult=output)
            )
        return "".join([*rows, self.words("assistant", self.rng.randint(3, 15))])

    def write(self, path: Path, size: int, tools: bool = True) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            while file.tell() < size:
                file.write(self.exchange(tools).encode())


def transcript(project: Path, name: object) -> Path:
    return project.parent / ".claude" / "projects" / "project" / f"{name}.jsonl"


def importing(title: str, files: int, size: int, tools: bool) -> None:
    with corpus.scratch_home() as project:
        conversation = Conversation(project, 1)
        for name in range(files):
            conversation.write(transcript(project, name), size, tools)
        total = sum(transcript(project, name).stat().st_size for name in range(files))
        print(
            f"{title}: {total / MB:.0f} MB in {files} files, {conversation.archived / total:.1%} is archived"
        )
        time_imports([transcript(project, name) for name in range(files)])


def importing_real(folder: Path) -> None:
    with corpus.scratch_home() as project:
        paths = list(Path(shutil.copytree(folder, transcript(project, 0).parent)).rglob("*.jsonl"))
        print(f"import of {folder.name}: {len(paths)} files")
        time_imports(paths)


def time_imports(paths: list[Path]) -> None:
    megabytes = sum(path.stat().st_size for path in paths) / MB
    for words, expected in ((["history", "import"], "Turns added"), (["usage"], "Since")):
        before = parsing(paths)
        cpu, peak = measure([*corpus.MEMORYGUARD, *words], "", expected)
        rate, ratio = megabytes / (cpu / 1000), cpu / statistics.mean([before, parsing(paths)])
        print(f"  {' '.join(words):16}{rate:6.1f} MB/s{ratio:6.1f} times parsing{peak:5.0f} MiB")


def parsing(paths: list[Path]) -> float:
    """The CPU milliseconds that it takes only to parse the files' JSON."""
    started = time.process_time()
    for path in paths:
        with path.open("rb") as file:
            for line in file:
                try:  # noqa: SIM105 - `suppress` would add to the time
                    json.loads(line)
                except ValueError:
                    pass
    return (time.process_time() - started) * 1000


def settle(tasks: int) -> None:
    """Wait for the background tasks that hooks have started."""
    with corpus.agent() as context:
        while len(context.tasks.find("status NOT IN ('queued', 'running')")) < tasks:
            time.sleep(0.3)


def stopping(rounds: int) -> None:
    with corpus.scratch_home() as project:
        conversation, launcher = Conversation(project, 2), corpus.hook("stop")

        def stop(path: Path) -> float:
            payload = {"hook_event_name": "Stop", "session_id": path.stem, "cwd": str(project)}
            baseline = measure(BASELINE, "")[0]
            return measure(launcher, json.dumps(payload | {"transcript_path": str(path)}))[0] / baseline

        stop(transcript(project, "none"))  # Compiles the hook's modules and caches the plugins.
        first = []
        for name in range(5):
            conversation.write(transcript(project, name), 20 * MB)
            first.append(stop(transcript(project, name)))
            settle(2 * (name + 1))
        later = []
        for _ in range(rounds):
            with transcript(project, 0).open("a", encoding="utf-8") as file:
                file.write(conversation.exchange(tools=True))
            later.append(stop(transcript(project, 0)))
        with corpus.agent() as context:
            assert len(context.tasks.find("1")) == 10, "a hook left an ordinary turn to the background"
        print("stop hook on a 20 MB transcript, CPU as a ratio to the baseline (target 2):")
        for title, ratios in (("first sight", first), ("one more turn", later)):
            print(f"  {title:16}median {statistics.median(ratios):.2f}, highest {max(ratios):.2f}")


def queries() -> Iterator[str]:
    for row in corpus.rows("recall-prompts.jsonl"):
        yield row["prompt"][:1000]
        yield " ".join(sorted(row["prompt"].split(), key=len)[-2:])[:1000]


def searching(turns: int) -> None:
    with corpus.scratch_home() as project:
        conversation = Conversation(project, 3)
        transcript(project, 0).parent.mkdir(parents=True)
        for name in range(turns // 200):
            text = "".join(conversation.exchange(tools=False) for _ in range(100))
            transcript(project, name).write_text(text, encoding="utf-8")
        corpus.memoryguard("history", "import")
        times, agent = [], corpus.agent()  # Like a server, it keeps its plugins and reopens the files.
        for query in queries():
            started = time.process_time()
            with agent.elsewhere(agent.workspace) as context:
                context.call("history_search", query=query)
            times.append((time.process_time() - started) * 1000)
        size = os.path.getsize(project.parent / "data" / "history.db") / MB
        print(f"an agent's search of {turns:,} turns ({size:.0f} MB), CPU ms (target 50):")
        slow = statistics.quantiles(times, n=20)[-1]
        print(
            f"  first {times[0]:.0f}, median {statistics.median(times):.0f}, 95% {slow:.0f} of {len(times)}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "parts", nargs="*", default=["import", "stop", "search"], help="import, stop or search"
    )
    parser.add_argument("--rounds", type=int, default=31)
    parser.add_argument("--turns", type=int, default=100_000)
    parser.add_argument("--real", type=Path, help="a folder of Claude Code transcripts to import as well")
    options = parser.parse_args()
    print(f"Python {sys.version.split()[0]}")
    if "import" in options.parts:
        importing("import, with tool calls (target 15 times parsing, 100 MiB)", 3, 20 * MB, tools=True)
        importing("import, text only", 3, 20 * MB, tools=False)
    if options.real:
        importing_real(options.real.resolve())
    if "stop" in options.parts:
        stopping(options.rounds)
    if "search" in options.parts:
        searching(options.turns)


if __name__ == "__main__":
    main()
