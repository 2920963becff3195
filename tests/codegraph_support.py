"""Build a code graph from a dict of files, and list what is in it."""

import tempfile
from contextlib import closing
from pathlib import Path
from textwrap import dedent

from memoryguard_hooks.codegraph.engine.graph import Graph


def write(root, files):
    """Text is dedented, bytes are written as they are, and None deletes."""
    for name, content in files.items():
        path = Path(root, name)
        if content is None:
            path.unlink()
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else dedent(content).lstrip("\n").encode())


def build(files, root=None, extra_languages=()):
    """A synced graph. It lives in the test's scratch home."""
    folder = Path(tempfile.mkdtemp(dir=Path.home()))
    root = Path(root or folder / "code")
    root.mkdir(exist_ok=True)
    write(root, files)
    graph = Graph(str(folder / "graph.db"), str(root), extra_languages)
    graph.sync()
    return graph


def edit(graph, files):
    write(graph.root, files)
    return graph.update(files)


def symbols(graph):
    """The kind of every symbol but the files, by id."""
    return {item["id"]: item["kind"] for item in graph.find("", 10**6) if item["kind"] != "file"}


def edges(graph, kind="call"):
    """Each "call", "inherit" or "import" edge, as "source -> target", or "source ~> target" for a guess."""
    found = set()
    for source in graph.find("", 10**6):
        if kind == "call":
            targets = graph.callees(source["id"], 10**6)
        elif kind == "inherit":
            targets = graph.relatives(source["id"])["bases"]
        else:
            targets = graph.relatives(source["id"])["imports"] if source["kind"] == "file" else []
        found |= {f"{source['id']} {'->' if to['resolved'] else '~>'} {to['id']}" for to in targets}
    return found


def edges_of(files, kind="call"):
    with closing(build(files)) as graph:
        assert graph.status()["skipped"]["unreadable"] == 0
        return edges(graph, kind)


def outline(files, kind="call"):
    """Each source's targets in one sorted line, with "~" before a guess. Only a shared name has its path."""
    with closing(build(files)) as graph:
        status, names = graph.status(), [key.partition("::")[2] for key in symbols(graph)]
        assert (status["skipped"]["unreadable"], status["partial"]) == (0, 0)
        found = {}
        for edge in edges(graph, kind):
            source, arrow, target = (
                name if names.count(name := part.partition("::")[2]) == 1 else part for part in edge.split()
            )
            found.setdefault(source, []).append("~" * (arrow == "~>") + target)
    return {source: " ".join(sorted(targets)) for source, targets in found.items()}


def kinds(files, path):
    """The qualified names in one file, in one line for each kind."""
    with closing(build(files)) as graph:
        found = {}
        for key, kind in sorted(symbols(graph).items()):
            if key.startswith(f"{path}::"):
                found.setdefault(kind, []).append(key.partition("::")[2])
    return {kind: " ".join(names) for kind, names in found.items()}
