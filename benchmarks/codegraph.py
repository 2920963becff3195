"""The code graph on Django's package directory: speed beside a peer, queries, and growth."""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import NamedTuple

import corpus
import speed
from speed import BASELINE, METER

from memoryguard_hooks.codegraph.engine.graph import Graph

DOWNLOADS = Path(__file__).parent.parent / ".bench" / "codegraph"
DJANGO, PEER = "django==6.1.4", "@colbymchenry/codegraph@1.6.1"
EDITED = "django/utils/text.py"  # About 500 lines.
PYTHON = [sys.executable, "-P", "-c"]
OPEN = "import sys; from memoryguard_hooks.codegraph.engine.graph import Graph; graph = Graph(*sys.argv[1:3])"
BUILD = f"{OPEN}; graph.sync(); graph.close()"
FLOOR = """
import glob, tree_sitter, tree_sitter_javascript, tree_sitter_python
for suffix, grammar in ("py", tree_sitter_python), ("js", tree_sitter_javascript):
    parser = tree_sitter.Parser(tree_sitter.Language(grammar.language()))
    for path in glob.glob(f"**/*.{suffix}", recursive=True):
        if "/vendor/" not in path:
            parser.parse(open(path, "rb").read())
"""


class Usage(NamedTuple):
    cpu: float  # Seconds, with child processes.
    wall: float
    mebibytes: float  # Of the largest process.


def measure(command: list[str], folder: Path) -> Usage:
    """One run with an empty environment and a home of its own."""
    with tempfile.TemporaryDirectory() as home:
        environment = {"HOME": home, "PATH": os.defpath, "LANG": "C.UTF-8"}
        environment |= {"DO_NOT_TRACK": "1", "CODEGRAPH_NO_DAEMON": "1"}
        meter, start = [sys.executable, "-I", "-S", "-c", METER], time.perf_counter()
        result = subprocess.run(
            [*meter, *command], cwd=folder, env=environment, input="", capture_output=True, text=True
        )
        wall = time.perf_counter() - start
    status, seconds, peak = result.stderr.split()[-3:]
    if result.returncode or int(status):
        sys.exit(f"{command} failed: {result.stderr}")
    return Usage(float(seconds), wall, int(peak) / (2**20 if sys.platform == "darwin" else 2**10))


def checkout(folder: Path, copies: int = 1) -> Path:
    """A repository with Django in it. Each further copy is renamed, so that it imports only itself."""
    if not (DOWNLOADS / "dj").exists():
        options = [
            "-q",
            "--no-deps",
            "--no-compile",
            "--ignore-requires-python",
            "--target",
            DOWNLOADS / "dj",
        ]
        subprocess.run([sys.executable, "-m", "pip", "install", *options, DJANGO], check=True)
    for name in ["django", *(f"django{number}" for number in range(1, copies))]:
        shutil.copytree(DOWNLOADS / "dj/django", folder / name, ignore=shutil.ignore_patterns("*.mo", "*.po"))
        for path in (folder / name).rglob("*.py") if name != "django" else ():
            path.write_bytes(path.read_bytes().replace(b"from django", f"from {name}".encode()))
    git = ["git", "-C", str(folder), "-c", "user.name=bench", "-c", "user.email=bench@example.com"]
    for step in (["init", "-q"], ["add", "-A"], ["-c", "gc.auto=0", "commit", "-qm", "corpus"]):
        subprocess.run([*git, *step], check=True, env={"PATH": os.environ["PATH"]})
    return folder


def peer_command() -> list[str]:
    binary = "cg/node_modules/@colbymchenry/codegraph-*/bin/codegraph"
    if not any(DOWNLOADS.glob(binary)):
        install = ["npm", "install", "--ignore-scripts", "--cache", DOWNLOADS / "npm-cache"]
        subprocess.run([*install, "--prefix", DOWNLOADS / "cg", PEER], check=True)
    command = [str(next(DOWNLOADS.glob(binary)))]
    # Where the system allows it, the peer gets no network either.
    unshare = shutil.which("unshare")
    if unshare and subprocess.run([unshare, "-rn", "true"], capture_output=True).returncode == 0:
        return [unshare, "-rn", *command]
    return command


def store(root: Path) -> Path:
    return root.with_suffix(".db")


def build(root: Path) -> Usage:
    store(root).unlink(missing_ok=True)
    return measure([*PYTHON, BUILD, str(store(root)), str(root)], root)


def built(root: Path) -> "closing[Graph]":
    graph = Graph(str(store(root)), str(root))
    graph.sync()
    return closing(graph)


def report_build(root: Path, rounds: int) -> None:
    peer = peer_command()

    def peer_build() -> Usage:
        shutil.rmtree(root / ".codegraph", ignore_errors=True)
        return measure([*peer, "init", "-y", "."], root)

    cases: dict[str, Callable[[], Usage]] = {
        "parsing alone": lambda: measure([*PYTHON, FLOOR], root),
        "ours": lambda: build(root),
        PEER: peer_build,
    }
    runs = [{name: case() for name, case in cases.items()} for _ in range(rounds)]
    sizes = {"ours": store(root), PEER: root / ".codegraph/codegraph.db"}
    print(f"\n{'Full build':32}{'CPU s':>8}{'of parsing':>12}{'wall s':>8}{'MiB':>6}{'store MB':>10}")
    for name in cases:
        cpu, wall, peak = map(statistics.median, zip(*(run[name] for run in runs), strict=True))
        ratio = statistics.median(run[name].cpu / run["parsing alone"].cpu for run in runs)
        size = f"{sizes[name].stat().st_size / 1e6:.1f}" if name in sizes else ""
        print(f"{name:32}{cpu:8.2f}{ratio:12.2f}{wall:8.2f}{peak:6.0f}{size:>10}")
    print(f"{'target':32}{'':8}{3.5:12.2f}{'':8}{150:6}{25:10}")


def report_queries(root: Path, rounds: int) -> None:
    query_set, lazy = "django/db/models/query.py::QuerySet", "django/utils/functional.py::lazy"
    cases: dict[str, Callable[[Graph], object]] = {
        "exact": lambda graph: graph.exact("QuerySet.filter"),
        "find": lambda graph: graph.find("slug", 20),
        "find, one letter": lambda graph: graph.find("e", 20),
        "callers": lambda graph: graph.callers("django/core/exceptions.py::ImproperlyConfigured", 50),
        "callees": lambda graph: graph.callees(f"{query_set}.bulk_create", 50),
        "relatives": lambda graph: graph.relatives(query_set),
        "route, none": lambda graph: graph.route(f"{query_set}.get", lazy, 8),
        "affected": lambda graph: graph.affected([query_set], 3, 50),
        "neighbourhood": lambda graph: graph.neighbourhood(query_set, "symbols", 50),
        "overview, files": lambda graph: graph.neighbourhood(None, "files", 50),
        "overview, symbols": lambda graph: graph.neighbourhood(None, "symbols", 50),
        "status": Graph.status,
        "(sync, nothing changed)": Graph.sync,
    }
    with built(root) as graph:
        print(f"\n{graph.status()}\n\n{'Warm queries (target 10)':32}{'CPU ms':>8}")
        for name, case in cases.items():
            times = []
            for _ in range(3 * rounds):
                start = time.process_time()
                case(graph)
                times.append(time.process_time() - start)
            print(f"{name:32}{statistics.median(times) * 1000:8.1f}")


def write_hook(root: Path) -> float:
    """Change `slugify`, and give the CPU milliseconds of the hook that Claude Code then runs."""
    file, opening = root / EDITED, "def slugify(value, allow_unicode=False):\n"
    file.write_text(file.read_text().replace(opening, f"{opening}    capfirst({time.time_ns()})\n"))
    payload = {"hook_event_name": "PostToolUse", "session_id": str(time.time_ns()), "cwd": str(root)}
    payload |= {"tool_name": "Edit", "tool_input": {"file_path": str(file)}}
    return speed.measure(corpus.hook("after"), json.dumps(payload), expected="slugify")[0]


def report_growth(root: Path, rounds: int) -> None:
    roots = {"Django": root, "ten copies": checkout(root.with_name("large"), copies=10)}
    print(f"\n{'Growth':32}{'CPU s':>8}{'MiB':>9}{'store MB':>10}")
    for name, folder in roots.items():
        usage = build(folder)
        print(f"{name:32}{usage.cpu:8.2f}{usage.mebibytes:9.0f}{store(folder).stat().st_size / 1e6:10.1f}")
    with corpus.scratch_home():
        cases: dict[str, Callable[[], float]] = {"baseline": lambda: speed.measure(BASELINE, "")[0]}
        for name, folder in roots.items():
            os.chdir(folder)
            corpus.fill(corpus.sample(10_000))
            speed.index_triggers()
            corpus.memoryguard("source", "add")
            corpus.memoryguard("codegraph", "build")
            cases[name] = partial(write_hook, folder)
        # Cases take turns, so that a drift in the machine's speed hits them all alike.
        runs = [{name: case() for name, case in cases.items()} for _ in range(10 * rounds + 1)][1:]
    print(f"\n{'Whole write hook (target 2.5)':32}{'CPU ms':>8}{'ratio':>9}")
    for name in cases:
        ratio = statistics.median(run[name] / run["baseline"] for run in runs)
        print(f"{name:32}{statistics.median(run[name] for run in runs):8.1f}{ratio:9.2f}")


REPORTS = {
    "build": report_build,
    "queries": report_queries,
    "growth": report_growth,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=REPORTS, default=list(REPORTS))
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    print(f"Python {sys.version.split()[0]}, {os.cpu_count()} cores, {DJANGO}")
    with tempfile.TemporaryDirectory(prefix="memoryguard-bench-") as folder:
        root = checkout(Path(folder).resolve() / "corpus")
        for name in options.only:
            REPORTS[name](root, options.rounds)


if __name__ == "__main__":
    main()
