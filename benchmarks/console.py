"""How long each page of the console takes, with a large store and Django's code graph."""

import argparse
import http.client
import itertools
import json
import math
import re
import statistics
import subprocess
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import urlsplit

import corpus

from codegraph import checkout
from memoryguard_hooks.governance.ledger import deciding

TARGET_MS = 200
CONVERSATIONS, TURNS, DOCUMENTS = 200, 50, 200
PAGES = (
    *("overview", "overview/decisions", "agents", "rules"),
    *("memory", "memory?offset=9000", "memory?q=deploy+the+database", "memory?agent=claude&kind=fact"),
    *("memory/item?id={memory}", "memory/graph", "memory/graph?id={memory}", "memory/graph?agent=claude"),
    *("codegraph", "codegraph?level=symbols", "codegraph?q=query", "codegraph?at=django/db/models/query.py"),
    "codegraph?level=symbols&at=django/db/models/query.py::QuerySet",
    *("history", "history?q=deploy+the+database", "history/conversation?session=claude:s1"),
    *("risks", "risks/close-calls", "risks/quarantine", "risks/stale", "risks/audit"),
    *("usage", "library", "library?q=deploy+the+database"),
)


def furnish(project: Path, size: int) -> str:
    """Fill every store, and return a memory's id. Each memory has a decision, and a few a link."""
    texts = corpus.sentences(seed=1)
    checkout(project)
    corpus.memoryguard("source", "add", ".")
    corpus.memoryguard("codegraph", "build")
    ids = corpus.fill(list(itertools.islice(texts, size)))
    with corpus.agent() as context, context.db.transaction():
        for at, memory_id in enumerate(ids):
            with deciding(context, "memory_write") as decision:
                if at % 20 == 1:
                    kind = "conflict" if at % 100 == 1 else "pending"
                    decision.link(kind, memory_id, ids[at - 1], "They are alike.")
                decision.explain("created", f"It is not the same as {ids[at - 1]}.", memory_id)
    for number in range(10):
        corpus.memoryguard("rule", "add", next(texts))
        corpus.memoryguard("memory", "add", f"The bot signs in with ghp_{number}{'aB3xK9mQ7z' * 3}R5tW8")
    _converse(project, texts)
    (notes := project.with_name("notes")).mkdir()
    for number in range(DOCUMENTS):
        (notes / f"{number}.md").write_text("".join(f"## Part {n}\n\n{next(texts)}\n\n" for n in range(10)))
    corpus.memoryguard("knowledge", "add", str(notes))
    return ids[1]


def _converse(project: Path, texts) -> None:
    (folder := project.parent / ".claude/projects/project").mkdir(parents=True)
    usage = {"input_tokens": 900, "output_tokens": 300}
    for session in range(CONVERSATIONS):
        at = (datetime.now(UTC) - timedelta(hours=3 * session)).isoformat()
        rows = [
            {"type": role, "uuid": f"{session}-{turn}", "timestamp": at, "cwd": str(project)}
            | {"message": {"content": next(texts), "usage": usage}}
            for turn, role in zip(range(TURNS), itertools.cycle(("user", "assistant")))
        ]
        (folder / f"s{session}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    corpus.memoryguard("history", "import")
    corpus.memoryguard("usage")


class Client:
    def __init__(self, address: str) -> None:
        parts = urlsplit(address)
        self.connection, self.root = http.client.HTTPConnection(parts.netloc), parts.path
        self.project = parts.query.partition("&")[0]
        self.connection.request("GET", f"{parts.path}?{parts.query}")
        entry = self.connection.getresponse()
        self.headers = {
            "Cookie": entry.headers["set-cookie"].partition(";")[0],
            "Origin": f"http://{parts.netloc}",
        }
        entry.read()

    def milliseconds(self, page: str, project: str, form: str | None = None) -> float:
        start, address = time.perf_counter(), f"{self.root}{page}{'&' if '?' in page else '?'}{project}"
        self.connection.request("POST" if form else "GET", address, form, self.headers)
        response = self.connection.getresponse()
        self.text = response.read().decode()
        if response.status != (303 if form else 200):
            raise SystemExit(f"{page} answered {response.status}.")
        return (time.perf_counter() - start) * 1000


def cpu_milliseconds(pid: int) -> float:
    """Only Linux tells this of a running process; elsewhere the column shows nan."""
    path = Path(f"/proc/{pid}/stat")
    ticks = sum(map(int, path.read_text().rpartition(")")[2].split()[11:13])) if path.exists() else math.nan
    return ticks * 10


def report(client: Client, pid: int, pages: list[str], rounds: int) -> None:
    print(f"{'first ms':>9}{'median':>8}{'slowest':>9}{'CPU':>6}{'all projects':>14}  page")
    worst = 0.0
    for page in pages:
        first, before = client.milliseconds(page, client.project), cpu_milliseconds(pid)
        runs = [client.milliseconds(page, client.project) for _ in range(rounds)]
        cpu = (cpu_milliseconds(pid) - before) / rounds
        everywhere = statistics.median(client.milliseconds(page, "") for _ in range(rounds))
        worst = max(worst, statistics.median(runs), everywhere)
        print(
            f"{first:9.0f}{statistics.median(runs):8.0f}{max(runs):9.0f}{cpu:6.0f}{everywhere:14.0f}  {page}"
        )
    print(f"The slowest median is {worst:.0f} ms; the target is {TARGET_MS}.")


def report_audit(client: Client) -> None:
    page, project = "risks/audit", client.project
    client.milliseconds(page, project)
    form = "do=run&csrf=" + re.findall(r'name="csrf" value="(.+?)"', client.text)[0]
    print(f"Running the audit, on request: {client.milliseconds(page, project, form):.0f} ms.")
    listing, first = client.milliseconds(page, project), re.findall(r"f_[0-9a-f]{12}", client.text)[0]
    opening = client.milliseconds(f"risks/finding?id={first}", project)
    print(f"A page of its findings: {listing:.0f} ms. Opening the first: {opening:.0f} ms.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--memories", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()
    with corpus.scratch_home() as project:
        memory = furnish(project, options.memories)
        command = [*corpus.MEMORYGUARD, "gui", ".", "--no-open"]
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        ) as server:
            try:
                client = Client(server.stdout.readline().strip())
                report(client, server.pid, [page.format(memory=memory) for page in PAGES], options.rounds)
                report_audit(client)
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
