"""What must hold after a soak."""

import json
import re
import shutil
import subprocess
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from sqlite3 import connect

import corpus
from soak_clients import Clients, as_user

from memoryguard_hooks import MemoryGuardError
from memoryguard_hooks.system.errors import LOG_BYTES
from memoryguard_hooks.tasks.register import KEPT


def violations(data: Path, clients: Clients) -> list[str]:
    found = [*_machines(clients), *_calls(clients), *_health(data)]
    for store in clients.stores:
        found += [*_writes(store, clients), *_crashes(store)]
    return [*found, *_bounds(data, clients)]


def _rows(path: Path, query: str) -> list:
    with closing(connect(path)) as db, db:
        return db.execute(query).fetchall()


def _command(*arguments: str) -> dict:
    return json.loads(
        subprocess.run([*corpus.MEMORYGUARD, *arguments, "--json"], stdout=subprocess.PIPE).stdout
    )


def _machines(clients: Clients) -> Iterator[str]:
    """What one machine decides about an arrival must travel back, so it takes a few rounds to fall quiet."""
    known = [_rows(store / "memory.db", "SELECT memory_id FROM memories") for store in clients.stores]
    clients.counts["memories that travelled unasked"] = len(set(known[0]) & set(known[1]))
    for lock in clients.remote.rglob("*.lock"):  # A size limit kills the remote's git too.
        lock.unlink()
    try:
        for _ in range(5):
            results = [as_user(store, "sync_now") for store in clients.stores]
            if not any(count for result in results for count in result["counts"].values()):
                break
        else:
            yield f"sync never falls quiet: {results}"
    except MemoryGuardError as error:
        yield f"no sync works afterwards: {error}"
        return
    yield from (
        f"not synced: {each}" for result in results for each in result["problems"] + result["withheld"]
    )
    query = "SELECT memory_id, status, body FROM memories WHERE status IN ('active', 'conflicted')"
    here, there = (set(_rows(store / "memory.db", query)) for store in clients.stores)
    clients.counts["memories the same on both machines"] = len(here & there)
    yield from (f"only {'here' if row in here else 'on the laptop'}: {row}" for row in sorted(here ^ there))


def _calls(clients: Clients) -> Iterator[str]:
    # On a busy machine, one hook can still run out of time.
    if not any(clients.calls(f"afterwards {attempt}") for attempt in range(3)):
        yield "afterwards, the rule does not stop its call or the note does not come at its own"


def _writes(data: Path, clients: Clients) -> Iterator[str]:
    """A write is looked for where it was made. `_machines` holds that all in use have travelled."""
    rows = _rows(data / "memory.db", "SELECT body, status FROM memories WHERE body LIKE 'Ticket #%'")
    numbered = [(int(re.match(r"Ticket #(\d+)", body)[1]), status) for body, status in rows]
    stored = Counter(number for number, _ in numbered)
    for number, door in clients.acknowledged.items():
        if not stored[number] and (door == "laptop") == (data == clients.stores[1]):
            yield f"lost in {data}: write {number} through a {door}"
    for number, status in numbered:
        if number in clients.deleted and status in ("active", "conflicted"):
            yield f"lost in {data}: the deletion of write {number}"
    yield from (f"write {number} is stored {count} times" for number, count in stored.items() if count > 1)


def _health(data: Path) -> Iterator[str]:
    # A graph that lived through it all must catch up, and then equal one built from nothing.
    graphs = []
    for _ in range(2):
        if not (built := _command("codegraph", "build"))["ok"]:
            yield f"no build works afterwards: {built}"
        graphs.append(_command("invoke", "codegraph_graph", '{"limit": 200}'))
        if len(graphs) == 1:
            if not (audit := _command("storage", "audit"))["ok"] or not audit["data"]["healthy"]:
                yield f"the audit of the store says: {audit}"
            shutil.rmtree(data / "codegraph")
    if graphs[0] != graphs[1] or not graphs[0]["ok"]:
        yield f"the graph differs from a fresh one: {str(graphs[0])[:300]}"


def _crashes(data: Path) -> Iterator[str]:
    for line in b"".join(path.read_bytes() for path in data.glob("errors.log*")).splitlines():
        with suppress(ValueError):  # Half a line.
            # Only the type of an unexpected error is logged.
            if (entry := json.loads(line))["error"].isidentifier():
                yield f"{entry['error']} in {entry['where']}:\n{''.join(entry['frames'][-3:])}"


def _bounds(data: Path, clients: Clients) -> Iterator[str]:
    copies = Counter(path.name.split("-", 4)[-1] for path in data.glob("backups/daily-*.db"))
    sizes = {
        "bytes of log": (sum(path.stat().st_size for path in data.glob("errors.log*")), 2.2 * LOG_BYTES),
        "tasks": (len(_rows(data / "tasks/tasks.db", "SELECT 1 FROM tasks")), KEPT + 5),
        "task locks": (len(list(data.glob("tasks/t_*"))), 0),
        "backups of one file": (max(copies.values(), default=0), 2),
        "bytes of write-ahead log": (sum(path.stat().st_size for path in data.rglob("*-wal")), 2**23),
    }
    runtime, year = data / "runtime.db", 365 * 86_400
    # A year on, the next session must clear away all of this run's state.
    _rows(runtime, f"UPDATE state SET expires = expires - {year}, scope = 'old/' || scope")
    clients.fire("SessionStart", "afterwards", source="startup")
    sizes["runtime rows a year old"] = (
        len(_rows(runtime, "SELECT 1 FROM state WHERE scope LIKE 'old/%'")),
        0,
    )
    for name, (size, bound) in sizes.items():
        clients.counts[f"left: {name}"] = size
        if size > bound:
            yield f"{size} {name}, over the bound of {bound}"
