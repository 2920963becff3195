"""The code graph against the truth, on others' code: callers, likely tests, and an answer's length.

Python's truth is a trace of Flask's own tests, and TypeScript's is its compiler's word on RxJS.
What they say is kept beside the downloads, since it does not depend on the graph.
"""

import argparse
import ast
import json
import math
import operator
import os
import random
import re
import shutil
import statistics
import subprocess
import sys
import tarfile
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import corpus

from codegraph import DOWNLOADS
from memoryguard_hooks.codegraph.engine.graph import Graph
from memoryguard_hooks.codegraph.lookup import named_tests
from memoryguard_hooks.operations.catalog import encode, success

ORACLES = Path(__file__).parent / "oracles"
FLASK = "3.1.2"
FOR_FLASK = [f"flask=={FLASK}", "pytest<9", "asgiref", "python-dotenv", "click<8.3", "werkzeug==3.1.3"]
FROM_NPM = ["typescript@5.9.3", "rxjs@7.8.2"]
LINES = [("any", 1, math.inf), ("1 or 2", 1, 2), ("3 to 5", 3, 5), ("6 or more", 6, math.inf)]
# Where a call stands and what it names; then the ids of what ran, and of what it may also rightly resolve to.
Truth = dict[tuple[str, int, str], tuple[set[str], set[str]]]


def kept(name: str, make: Callable[[], Any]) -> Any:
    if not (file := DOWNLOADS / f"{name}.json").exists():
        file.write_text(json.dumps(make()))
    return json.loads(file.read_text())


def flask() -> Path:
    pip, root = [sys.executable, "-m", "pip", "-q"], DOWNLOADS / f"flask-{FLASK}"
    if not (DOWNLOADS / "flask-deps").exists():
        subprocess.run([*pip, "install", "--target", DOWNLOADS / "flask-deps", *FOR_FLASK], check=True)
    if not (archive := DOWNLOADS / "sd" / f"{root.name}.tar.gz").exists():
        options = ["--no-deps", "--no-binary", "flask", "-d", str(archive.parent)]
        subprocess.run([*pip, "download", *options, FOR_FLASK[0]], check=True)
    if not root.exists():
        with tarfile.open(archive) as files:
            files.extractall(DOWNLOADS, filter="data")
    return root


def node_modules() -> Path:
    if not (DOWNLOADS / "ts").exists():
        subprocess.run(
            ["npm", "install", "--ignore-scripts", "--prefix", DOWNLOADS / "ts", *FROM_NPM], check=True
        )
    return DOWNLOADS / "ts" / "node_modules"


def run_tests(root: Path, files: list[str], *, trace: bool = False) -> Any:
    """None if they could not start, or never ended."""
    with tempfile.TemporaryDirectory() as home:
        report = Path(home, "report.json")
        places = os.pathsep.join(map(str, (root / "src", DOWNLOADS / "flask-deps", ORACLES)))
        environment = {"HOME": home, "PYTHONPATH": places, "REPORT": str(report), "TRACE": "1" * trace}
        command = [sys.executable, "-S", "-m", "pytest", "-p", "tracing", "--tb=no", "--assert=plain", *files]
        try:
            subprocess.run(command, cwd=root, env=environment, capture_output=True, timeout=600)
        except subprocess.TimeoutExpired:
            return None
        return json.loads(report.read_text()) if report.exists() else None


@cache
def traced() -> Any:
    def trace() -> Any:
        report = run_tests(flask(), ["tests"], trace=True)
        if not (report and report["whole"]) or report["failed"]:
            sys.exit(f"Flask's tests did not all pass under the tracer: {report and report['failed']}")
        return report

    return kept("flask-trace", trace)


@contextmanager
def graph_of(folder: Path) -> Iterator[Graph]:
    """Of a copy, which no repository around the downloads can affect."""
    with tempfile.TemporaryDirectory() as scratch:
        root = shutil.copytree(folder, Path(scratch, "code"))
        with closing(Graph(os.path.join(scratch, "graph.db"), str(root))) as graph:
            graph.sync()
            yield graph


def python_truth() -> Truth:
    truth: Truth = defaultdict(lambda: (set(), set()))
    for path, line, name, target, declarations in traced()["calls"]:
        truth[path, line, name][0].add(target)
        truth[path, line, name][1].update(declarations)
    return truth


def typescript_truth(graph: Graph, name: str) -> Truth:
    command = ["node", str(ORACLES / "calls.cjs"), str(node_modules() / "typescript"), graph.root]
    symbols = defaultdict(list)
    for each in graph.symbols():
        symbols[each["path"], each["name"]].append(each)
    truth: Truth = defaultdict(lambda: (set(), set()))
    for path, line, called, file, at in kept(name, lambda: json.loads(subprocess.check_output(command))):
        around = [each for each in symbols[file, called] if each["line"] <= at <= each["end_line"]]
        # What the graph has no symbol for counts as missed.
        truth[path, line, called][0].add(max(around, key=lambda each: each["line"])["id"] if around else "")
    return truth


def report_calls(title: str, graph: Graph, truth: Truth, verbose: bool) -> None:
    listed: dict[tuple[str, int, str], dict[str, bool]] = defaultdict(dict)
    for symbol in graph.symbols():
        for site in graph.sites([symbol["id"]]):
            is_resolved = site["resolved"] and site["use"] == "call"
            listed[site["path"], site["call_line"], symbol["name"]][symbol["id"]] = is_resolved
    counts: Counter[str] = Counter()
    for place, (targets, declarations) in truth.items():
        ours = listed[place]
        resolved = {target for target in ours if ours[target]}
        missed, wrong = targets - ours.keys(), resolved - targets - declarations
        counts.update(true=len(targets), missed=len(missed), resolved=len(resolved), wrong=len(wrong))
        if verbose and (missed or wrong):
            print(*place, "missed", *missed, "wrong", *wrong)
    print(f"\n{title}: {dict(counts)}")
    print(f"true call sites listed (target 98%)        {1 - counts['missed'] / counts['true']:.1%}")
    print(f"resolved ones that are right (target 97%)  {1 - counts['wrong'] / counts['resolved']:.1%}")


def conditions(root: Path) -> Iterator[tuple[str, str, ast.expr]]:
    """The first one-line condition of each function that the tests run, with the function's file and id."""
    for file in sorted(root.glob("src/**/*.py")):
        path, top = file.relative_to(root).as_posix(), ast.parse(file.read_bytes())
        owners = [
            ("", top),
            *((f"{each.name}.", each) for each in top.body if isinstance(each, ast.ClassDef)),
        ]
        for prefix, owner in owners:
            for function in (each for each in owner.body if isinstance(each, ast.FunctionDef)):
                tests = [each.test for each in function.body if isinstance(each, ast.If)]
                tests = [test for test in tests if test.lineno == test.end_lineno]
                if tests and traced()["covering"].get(target := f"{path}::{prefix}{function.name}"):
                    yield path, target, tests[0]


def catchers(path: str, target: str, test: ast.expr) -> list[str]:
    """The test files that fail once a condition is negated. Only those that run its function can."""
    with tempfile.TemporaryDirectory() as scratch:
        file = (root := Path(shutil.copytree(flask(), Path(scratch, "flask")))) / path
        lines = file.read_bytes().split(b"\n")
        line, start, end = lines[test.lineno - 1], test.col_offset, test.end_col_offset
        lines[test.lineno - 1] = b"%snot (%s)%s" % (line[:start], line[start:end], line[end:])
        file.write_bytes(b"\n".join(lines))
        report = run_tests(root, traced()["covering"][target])
    return list(report["failed"]) if report else []


def report_bugs(graph: Graph, count: int, verbose: bool) -> None:
    places, results = list(conditions(flask())), []
    random.Random(1).shuffle(places)
    largest = sorted(flask().glob("tests/test_*.py"), key=lambda file: -file.stat().st_size)[:5]
    for number, (path, target, test) in enumerate(places[:count]):
        if failing := set(kept(f"flask-bug-{number}", lambda: catchers(path, target, test))):  # noqa: B023
            # As after a real edit, so that it is the hook's list that is judged.
            file = Path(graph.root, path)
            lines = (original := file.read_text()).split("\n")
            lines[test.lineno - 1] += "  # Changed."
            file.write_text("\n".join(lines))
            after_edit = graph.update([path]).tests[:5]
            file.write_text(original)
            graph.update([path])
            lists = after_edit, named_tests(graph, [target]), [f"tests/{each.name}" for each in largest]
            results.append([not failing.isdisjoint(each) for each in lists])
            if verbose and not all(results[-1][:2]):
                print(target, "is caught by", *failing, "and not by", *after_edit)
    print(f"\nOf {count} planted bugs the suite catches {len(results)}; the first five files (target 80%):")
    for title, caught in zip(
        ("after an edit", "in a lookup", "by size alone"), zip(*results, strict=True), strict=True
    ):
        print(f"{title:16}{sum(caught):4}{statistics.mean(caught):8.1%}")


def report_length() -> None:
    """Beside `git grep -nw NAME -- '*.py'`, for every name in Flask that has a traced call."""
    names = sorted({name for _, _, name, target, _ in traced()["calls"] if target.startswith("src/")})
    source, rows = flask(), []
    with corpus.scratch_home() as project:
        shutil.copytree(source, project, dirs_exist_ok=True)
        with corpus.operator(project) as context:
            context.call("source_add", path=str(project))
        with corpus.operator(project) as context:
            context.call("codegraph_build")
            for name in names:
                answer = context.call("codegraph_lookup", symbol=name)
                grep = ["git", "grep", "--no-index", "-nw", name, "--", "*.py"]
                theirs = subprocess.check_output(grep, cwd=project, text=True)
                ours = encode(success(answer))
                answer.pop("tests", None)
                rows.append((theirs.count("\n"), *map(tokens, (theirs, ours, encode(success(answer))))))
    print(f"\n{'Lines from grep':16}{'names':>8}{'grep':>8}{'lookup':>8}{'shorter':>9}{'without tests':>15}")
    for title, least, most in LINES:
        _, theirs, ours, bare = zip(*(row for row in rows if least <= row[0] <= most), strict=True)
        print(
            f"{title:16}{len(ours):8}{statistics.mean(theirs):8.0f}{statistics.mean(ours):8.0f}"
            f"{sum(map(operator.lt, ours, theirs)):9}{sum(map(operator.lt, bare, theirs)):15}"
        )


def tokens(text: str) -> int:
    """An estimate: a run of letters, of digits or of marks is about one token."""
    return len(re.findall(r"[A-Za-z]+|\d+|[^A-Za-z\d\s]+|\s{2,}", text))


def main() -> None:
    parts = ["python", "typescript", "bugs", "length"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--bugs", type=int, default=30)
    parser.add_argument("--typescript", type=Path, help="another folder of TypeScript, instead of RxJS")
    parser.add_argument("--verbose", action="store_true", help="list each miss")
    options = parser.parse_args()
    DOWNLOADS.mkdir(parents=True, exist_ok=True)
    if {"python", "bugs"} & {*options.only}:
        with graph_of(flask()) as graph:
            if "python" in options.only:
                report_calls(f"Flask {FLASK}", graph, python_truth(), options.verbose)
            if "bugs" in options.only:
                report_bugs(graph, options.bugs, options.verbose)
    if "typescript" in options.only:
        folder = (options.typescript or node_modules() / "rxjs" / "src").resolve()
        with graph_of(folder) as graph:
            name = "-".join(folder.parts[-2:])
            report_calls(name, graph, typescript_truth(graph, name), options.verbose)
    if "length" in options.only:
        report_length()


if __name__ == "__main__":
    main()
