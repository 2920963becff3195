"""A throw-away home with both hosts installed and a store of any size, for the benchmarks."""

import itertools
import json
import os
import random
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from memoryguard_hooks import Setup
from memoryguard_hooks.app import App
from memoryguard_hooks.governance.write import new_record
from memoryguard_hooks.memory.context import OPERATOR, Caller, Context
from memoryguard_hooks.storage import tables

DATA = Path(__file__).parent / "data"
MEMORYGUARD = [sys.executable, "-E", "-P", "-m", "memoryguard_hooks"]


def read(path: str | Path) -> list[dict]:
    return [json.loads(line) for line in Path(path).read_bytes().splitlines() if line.strip()]


def rows(name: str) -> list[dict]:
    return read(DATA / name)


def share(flags: Sequence[bool]) -> str:
    return f"{sum(flags) / len(flags):6.1%} ({sum(flags)}/{len(flags)})" if flags else "none"


def sentences(seed: int) -> Iterator[str]:
    """Endless sample memories with half of their longer words swapped for others, drawn by Zipf's law.

    So common words stay common and the vocabulary grows with the store, as in real text.
    """
    rng = random.Random(seed)
    bodies = [row["body"] for row in rows("recall-memories.jsonl")]
    words = sorted({word.lower() for body in bodies for word in re.findall(r"[A-Za-z]{4,}", body)})
    random.Random(0).shuffle(words)
    words += [first + second for first, second in itertools.product(words[:200], repeat=2)]
    weights = list(itertools.accumulate(1 / (rank + 10) for rank in range(len(words))))

    def swap(match: re.Match[str]) -> str:
        return rng.choices(words, cum_weights=weights)[0] if rng.random() < 0.5 else match[0]

    while True:
        first, second = rng.sample(bodies, 2)
        yield re.sub(r"[A-Za-z]{4,}", swap, f"{first} {second[: rng.randrange(15, 40)]}")


def sample(count: int, seed: int = 1) -> list[str]:
    return list(itertools.islice(sentences(seed), count))


@contextmanager
def scratch_home() -> Iterator[Path]:
    """Replace this process's whole environment, and yield a repository in the new home."""
    saved, cwd = dict(os.environ), os.getcwd()
    with tempfile.TemporaryDirectory(prefix="memoryguard-bench-") as folder:
        home, project = Path(folder), Path(folder) / "project"
        os.environ.clear()
        os.environ.update(HOME=folder, PATH=os.defpath, LANG="C.UTF-8", MEMORYGUARD_HOME=str(home / "data"))
        try:
            subprocess.run(["git", "init", "-q", project], check=True)
            os.chdir(project)
            memoryguard("provider", "repair", "claude", "codex")
            memoryguard("config", "set", "backups.keep", "0")
            yield project
        finally:
            os.chdir(cwd)
            os.environ.clear()
            os.environ.update(saved)


def memoryguard(*arguments: str) -> None:
    subprocess.run([*MEMORYGUARD, *arguments], check=True, stdout=subprocess.DEVNULL)


def hook(kind: str, host: str = "claude") -> list[str]:
    """The processes that a host starts for an event. Claude Code's shell runs our script itself."""
    app = App(os.environ["MEMORYGUARD_HOME"])
    setup = Setup(app.plugins.provider(host), app.home, "")
    return ["/bin/sh", "-c", setup.shell_command(kind, in_sh=host == "claude")]


def agent() -> Context:
    return Context(App(os.environ["MEMORYGUARD_HOME"]), Caller("claude", "mcp", "claude"), os.getcwd())


def operator(folder: str | Path = "", app: App | None = None) -> Context:
    """The user at a terminal, by default in the scratch home."""
    app = app or App(os.environ["MEMORYGUARD_HOME"])
    return Context(app, Caller(OPERATOR, "cli", operator=True), str(folder))


def tool_call(name: str, arguments: dict) -> str:
    """An MCP request, as a line."""
    params = {"name": name, "arguments": arguments}
    return json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}) + "\n"


def envelope(reply: str | bytes) -> dict:
    return json.loads(json.loads(reply)["result"]["content"][0]["text"])


def fill(bodies: list[str]) -> list[str]:
    """Store texts as they are, unjudged, and return their ids."""
    with agent() as context, context.db.transaction():
        common = {"kind": "fact", "injection_policy": "relevant", "priority": 0, "metadata": {}}
        common |= {"share_group_id": context.group, "project_ref": context.require_project()}
        common |= {"audience": [], "keywords": [], "paths": []}
        records = [new_record(context, body) | common for body in bodies]
        for record in records:
            tables.save(context.db, "memories", record)
    return [record["memory_id"] for record in records]
