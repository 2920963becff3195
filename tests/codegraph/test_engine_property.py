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
    ".go": [
        'import "shop/{mod}"',
        'import . "shop/{mod}"',
        "func {f}(x *{mod}.{C}) {C} {{ {mod}.{f}().{m}(); x.{m}(); {f}() }}",
        "type {C} struct {{ {C}; {f} {mod}.{C} }}",
        "func (x {C}) {m}() {{ x.{m}(); x.{f}.{m}() }}",
    ],
    ".mod": ["module shop", "module shop/{mod}"],
    ".rs": [
        "mod {mod};",
        "pub use crate::{mod}::{{{f}, {C}}};",
        "pub use super::*;",
        "use shop::{mod}::*;",
        "fn {f}(x: {C}) -> {C} {{ {mod}::{f}().{m}(); x.{m}(); {f}(); }}",
        "struct {C} {{ {m}: {C} }}",
        "type {C} = {mod}::{C};",
        "impl {C} {{ fn {m}(&self) {{ self.{m}.{m}(); Self::{m}(); }} }}",
    ],
    ".toml": ['[package]\nname = "shop"', '[lib]\nname = "{mod}"'],
    ".java": [
        "import {mod}.{C};",
        "import {mod}.*;",
        "import static {mod}.{C}.*;",
        "class {C} extends {C} {{ {C} {m}; {C} {m}() {{ {m}.{m}(); super.{m}(); {mod}.{C}.{m}(); }} }}",
    ],
    ".kt": ["import {mod}.{C}", "class {C} : {C}()", "fun {C}.{m}(x: {C}) {{ x.{m}(); this.{m}() }}"],
    ".h": ['#include "{mod}.h"', "struct {C} : {C} {{ {C} {m}() {{ {m}().{m}(); }} }};"],
    ".cpp": ['#include "{mod}.h"', "void {C}::{m}() {{ {m}(); }}", "void {f}({C} x) {{ {f}(); x.{m}(); }}"],
    ".c": ['#include "{mod}.h"', "void {f}() {{ {f}(); }}"],
    ".cs": ["using {mod};", "partial class {C} : {C} {{ {C} {m}() {{ {m}().{m}(); {mod}.{C}.{m}(); }} }}"],
    ".rb": ["require_relative '{mod}'", "class {C} < {C}\n def {m}\n super\n {C}.new.{m}\n end\nend"],
    ".php": ["use {mod}\\{C};", "class {C} extends {C} {{ function {m}() {{ $this->{m}(); {C}::{m}(); }} }}"],
    ".swift": ["import {mod}", "class {C}: {C} {{}}", "extension {C} {{ func {m}() {{ {C}().{m}() }} }}"],
    ".sh": ["source {mod}.sh", "{f}() {{ {f}; }}"],
    ".json": ['{{"compilerOptions": {{"paths": {{"@/*": ["./*", "{mod}/*"]}}}}}}'],
    "": ["{mod}.py", "{mod}/", "!{mod}.*", "*.ts"],
}
HEADERS = {
    ".go": "package {mod}",
    ".java": "package {mod};",
    ".kt": "package {mod}",
    ".cs": "namespace {mod};",
    ".php": "<?php namespace {mod};",
}
STEMS = ["a", "b", "pkg", "pkg/a", "pkg/b", "src/a"]
PROJECTS = {
    ".py .ts": ["pkg/__init__.py", "pkg/index.ts", "tsconfig.json", ".gitignore"],
    ".go": ["a/a.go", "b/b.go", "go.mod", "pkg/go.mod"],
    ".rs": ["lib.rs", "src/lib.rs", "pkg/mod.rs", "Cargo.toml"],
    **{suffixes: [] for suffixes in (".java .kt", ".c .h .cpp", ".cs", ".rb", ".php", ".swift", ".sh")},
}


class Words:
    def __init__(self, rng):
        self.rng = rng

    def __getitem__(self, kind):
        return self.rng.choice(WORDS[kind])


def text(rng, path):
    lines = LINES[suffix := Path(path).suffix]
    chosen = rng.choices(lines, k=rng.randint(1, max(len(lines), 4)))
    chosen = [HEADERS[suffix], *chosen] if suffix in HEADERS else chosen
    return "\n".join(line.format_map(Words(rng)) for line in chosen) + "\n"


def change(rng, root, paths):
    path = rng.choice(paths)
    file, action = Path(root, path), rng.choice(["write", "write", "append", "move", "delete"])
    if action == "write" or not file.exists():
        return {path: text(rng, path)}
    if action == "append":
        return {path: file.read_text() + text(rng, path)}
    targets = [other for other in paths if other != path and Path(other).suffix == file.suffix]
    return {path: None} | ({rng.choice(targets): file.read_text()} if action == "move" and targets else {})


def contents(graph):
    everything = graph.find("", 10**6)
    counts = {key: value for key, value in graph.status().items() if key not in ("synced_at", "skipped")}
    calls = [graph.callees(item["id"], 10**6) for item in everything]
    return everything, counts, calls, edges(graph, "import"), edges(graph, "inherit")


@pytest.mark.parametrize(
    ("suffixes", "seed"),
    [
        *(pytest.param(".py .ts", seed, marks=pytest.mark.slow) for seed in range(1, 6)),
        *((key, 0) for key in PROJECTS),
    ],
)
def test_updates_equal_a_rebuild(suffixes, seed):
    rng = random.Random(seed)
    paths = [stem + suffix for stem in STEMS for suffix in suffixes.split()] + PROJECTS[suffixes]
    graph, resolved = build({path: text(rng, path) for path in paths if path != ".gitignore"}), 0
    for _ in range(12):
        for _ in range(rng.randint(1, 5)):
            files = change(rng, graph.root, paths)
            write(graph.root, files)
            if rng.random() < 0.8:
                graph.update(files)
            else:
                graph.sync()
        with closing(build({}, graph.root)) as rebuilt:
            assert contents(graph) == contents(rebuilt)
        resolved += graph.status()["edges"]["resolved"]
    assert resolved > 3 * len(paths)
