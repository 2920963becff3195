"""Any series of edits, moves and deletes gives the same graph as a full rebuild."""

import random
from contextlib import closing
from pathlib import Path

import pytest
from codegraph_support import build, edges, write

# Few names, so that files often hide, re-export and inherit from each other, in circles too.
WORDS = {"f": ["f", "g"], "C": ["A", "B"], "m": ["run", "stop"], "mod": ["a", "b", "pkg"]}
LINES = {
    ".py": [
        "from {mod} import {f}, {C}",
        "from .{mod} import {f} as {f}",
        "from {mod} import *",
        "from pkg.{mod} import *",
        "from . import {mod}",
        "import {mod}",
        "def {f}():\n    {f}(); {mod}.{f}(); return {C}()",
        "def {f}(x):\n    x.{m}(); {f}().{m}()",
        "class {C}({C}):\n    def {m}(self):\n        self.{m}(); super().{m}()",
        "{f} = {C}().{m}",
        "def broken(:",
    ],
    ".ts": [
        "import {{ {f}, {C} }} from './{mod}';",
        "import {f} from '@/{mod}';",
        "export * from './{mod}';",
        "export {{ {f} as {f} }} from '../{mod}';",
        "export default {f};",
        "export function {f}(x): {C} {{ {f}().{m}(); x.{m}(); }}",
        "export class {C} extends {C} {{ {m}() {{ this.{m}(); }} }}",
    ],
    ".json": ['{{"compilerOptions": {{"paths": {{"@/*": ["./*", "{mod}/*"]}}}}}}'],
    "": ["{mod}.py", "{mod}/", "!{mod}.*", "*.ts"],
}
STEMS = ["a", "b", "pkg", "pkg/a", "pkg/b", "src/a"]
PATHS = [stem + suffix for stem in STEMS for suffix in (".py", ".ts")]
PATHS += ["pkg/__init__.py", "pkg/index.ts", "tsconfig.json", ".gitignore"]


class Words:
    def __init__(self, rng):
        self.rng = rng

    def __getitem__(self, kind):
        return self.rng.choice(WORDS[kind])


def text(rng, path):
    lines = LINES[Path(path).suffix]
    chosen = rng.choices(lines, k=rng.randint(1, len(lines)))
    return "\n".join(line.format_map(Words(rng)) for line in chosen) + "\n"


def change(rng, root):
    path = rng.choice(PATHS)
    file, action = Path(root, path), rng.choice(["write", "write", "append", "move", "delete"])
    if action == "write" or not file.exists():
        return {path: text(rng, path)}
    if action == "append":
        return {path: file.read_text() + text(rng, path)}
    targets = [other for other in PATHS if other != path and Path(other).suffix == file.suffix]
    return {path: None} | ({rng.choice(targets): file.read_text()} if action == "move" and targets else {})


def contents(graph):
    everything = graph.find("", 10**6)
    counts = {key: value for key, value in graph.status().items() if key not in ("synced_at", "skipped")}
    calls = [graph.callees(item["id"], 10**6) for item in everything]
    return everything, counts, calls, edges(graph, "import"), edges(graph, "inherit")


@pytest.mark.parametrize("seed", range(6))
def test_updates_equal_a_rebuild(seed):
    rng = random.Random(seed)
    graph, resolved = build({path: text(rng, path) for path in PATHS[:-1]}), 0
    for _ in range(12):
        for _ in range(rng.randint(1, 5)):
            files = change(rng, graph.root)
            write(graph.root, files)
            if rng.random() < 0.8:
                graph.update(files)
            else:
                graph.sync()
        with closing(build({}, graph.root)) as rebuilt:
            assert contents(graph) == contents(rebuilt)
        resolved += graph.status()["edges"]["resolved"]
    assert resolved > 100
