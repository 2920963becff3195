"""Which files are read, and files as people save them."""

import os
import random
import subprocess
from pathlib import Path

import pytest
from codegraph_support import build, edges, edit, symbols, write

from memoryguard_hooks.codegraph.engine import facts
from memoryguard_hooks.codegraph.engine.graph import Graph, survey


def paths(graph):
    return {item["path"] for item in graph.find("", 10**6)}


def skipped(report):
    return {reason: count for reason, count in report["skipped"].items() if count}


def test_sync_update_and_survey_skip_the_same_files(tmp_path):
    root = tmp_path / "code"
    files = {
        "kept.py": "",
        ".gitignore": "out/\n",
        ".git/HEAD": "",
        ".git/info/exclude": "mine.py",
        "mine.py": "",
        "out/a.py": "",
        "node_modules/a/index.js": "",
        "nested/.git": "gitdir: elsewhere",
        "nested/a.py": "",
        "binary.py": b"\x7fELF\0",
        "app.min.js": "a()",
        "bundle.js": "a();" * 2000,
        "huge.py": "a = 1\n" * 200_000,
        os.fsdecode(b"caf\xe9.py"): "",
    }
    write(root, files | {"../outside/secret.py": "def secret(): ..."})
    (root / "link.py").symlink_to(tmp_path / "outside/secret.py")
    (root / "linked").symlink_to(tmp_path / "outside")
    (root / "loop").symlink_to(root)
    os.mkfifo(root / "pipe.py")
    synced, updated = build({}, root), Graph(str(tmp_path / "updated.db"), str(root))
    outside = ["link.py", "linked/secret.py", "../outside/secret.py", str(tmp_path / "outside/secret.py")]
    assert updated.update([*files, *outside, "pipe.py", "loop/kept.py", "a\0.py", ""]).files == ["kept.py"]
    assert paths(synced) == paths(updated) == {"kept.py"}
    expected = {"ignored": 3, "repository": 1, "binary": 1, "minified": 2, "oversized": 1}
    expected |= {"link outside": 2, "unreadable": 2}
    assert skipped(synced.status()) == skipped(updated.status()) == skipped(survey(str(root))) == expected
    assert survey(str(root))["languages"] == {"python": 1}


def test_a_root_behind_a_link_takes_both_spellings(tmp_path):
    (tmp_path / "real").mkdir()
    (tmp_path / "link").symlink_to(tmp_path / "real")
    graph = build({}, tmp_path / "link")
    write(graph.root, {"a.py": "", "b.py": ""})
    assert graph.update([str(tmp_path / "real/a.py"), str(tmp_path / "link/b.py")]).files == ["a.py", "b.py"]


def test_a_linked_worktree_shares_the_exclude_file(tmp_path):
    write(tmp_path, {"main/.git/info/exclude": "mine.py", "main/.git/worktrees/w/commondir": "../..\n"})
    write(tmp_path, {"main/.git/worktrees/w/HEAD": ""})
    files = {".git": "gitdir: ../main/.git/worktrees/w\n", "mine.py": "", "kept.py": ""}
    assert paths(build(files, tmp_path / "w")) == {"kept.py"}


def test_ignore_rules_agree_with_git(tmp_path):
    rules = """a.py /b.py *.py !a.py !b.py x/ /y x/y !x/ !y/ **/y/a.py x/** x/**/b.py x/*.py * !*/ !*.py
        [ab].py [^a].py ?.py \\#c.py #c.py \\[d\\].py a.py/ **/x y/* / ! [ **""".split()  # noqa: SIM905
    folders, names = ["", "x/", "y/", "x/y/", "y/x/", "x/y/x/"], ["a.py", "b.py", "#c.py", "[d].py"]
    write(tmp_path / "code", {folder + name: "" for folder in folders for name in names})
    subprocess.run(["git", "init", "-q", tmp_path / "code"], check=True)
    graph, rng = build({}, tmp_path / "code"), random.Random(1)
    for _ in range(60):
        ending = rng.choice(["\n", "\r\n", "  \n"])
        files = {f"{folder}.gitignore": ending.join(rng.sample(rules, 3)) for folder in ("", "x/")}
        edit(graph, files)
        listed = subprocess.check_output(["git", "-C", graph.root, "ls-files", "-oz", "--exclude-standard"])
        assert paths(graph) == {path for path in listed.decode().split("\0") if path.endswith(".py")}, files


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_encodings_and_accents(encoding):
    source = "def café():\r\n    pass\r\n\r\ndef thé():\r\n    café()\r\n"
    graph = build({"menü/a b::c.py": source.encode(encoding)})
    [caller] = graph.callers("menü/a b::c.py::café", 9)
    assert (caller["name"], caller["line"], caller["end_line"], graph.status()["partial"]) == ("thé", 4, 5, 0)


@pytest.mark.parametrize(("encoding", "name"), [("shift_jis", "表示テスト"), ("latin-1", "café")])
def test_an_undeclared_encoding_invents_no_symbol(encoding, name):
    plain = f"def plain():\n    return '{name[0] + name[-1]} {name[0]}'  # {name}\n"
    named = f"{plain}def {name}():\n    plain()\n"
    files = {"plain.py": plain, "named.py": named, "declared.py": f"# coding: {encoding}\n{named}"}
    graph = build({path: text.encode(encoding) for path, text in files.items()})
    assert set(symbols(graph)) == {*(f"{path}::plain" for path in files), f"declared.py::{name}"}
    assert graph.unread() == [{"path": "named.py", "reason": "partly parsed"}]


def test_old_line_ends_and_capital_suffixes():
    graph = build({"B.PY": b"def a():\r    b()\r\rdef b(): ...\r"})
    assert edges(graph) == {"B.PY::a -> B.PY::b"}


def test_git_says_what_is_ignored(tmp_path):
    root, names = tmp_path / "code", ["mine.py", "out/tracked.py", "out/made.py", ":odd.py"]
    write(Path.home(), {".config/git/ignore": "mine.py"})
    write(root, dict.fromkeys(names, "") | {".gitignore": "out/"})
    for step in (["init", "-q"], ["add", "-f", "out/tracked.py"]):
        subprocess.run(["git", "-C", root, *step], check=True)
    updated = Graph(str(tmp_path / "updated.db"), str(root))
    updated.update(names)
    assert paths(build({}, root)) == paths(updated) == {"out/tracked.py", ":odd.py"}


def test_an_ignored_folder_is_read_if_it_is_the_source(tmp_path):
    write(tmp_path / "code", {".gitignore": "out/", "out/a.py": ""})
    subprocess.run(["git", "init", "-q", tmp_path / "code"], check=True)
    graph = build({}, tmp_path / "code/out")
    edit(graph, {"b.py": ""})
    assert paths(graph) == {"a.py", "b.py"}


def test_a_file_that_stalls_the_parser_is_skipped_and_counted(monkeypatch):
    graph = build({"slow.py": "def g(): ..."})
    monkeypatch.setattr(facts, "PARSE_SECONDS_PER_BYTE", 0)
    changes = edit(graph, {"slow.py": "def g():\n    pass\n" + "    # a comment\n" * 50_000})
    assert changes.removed == [] and graph.sync()["parsed"] == 0
    assert (skipped(graph.status()), graph.gaps()) == ({"too slow": 1}, {"skipped": 1, "partial": 0})
    assert edit(graph, {"slow.py": "def g(): ..."}).changed and skipped(graph.status()) == {}


def test_a_syntax_error_gives_a_partial_graph():
    graph = build({"a.py": "def good():\n    fine()\n\ndef fine(): ...\n\ndef bad(:\n    )"})
    assert "a.py::good -> a.py::fine" in edges(graph)
    assert graph.status()["partial"] == 1


@pytest.mark.parametrize(
    "deep",
    [
        "x = " + "[\n" * 5000 + "]\n" * 5000,
        "x" + ".y()\n" * 3000,
        "function f() {\n" * 2000 + "}\n" * 2000,
        "function f() {\n" + "".join(f"const a{n + 1} = a{n}.b;\n" for n in range(2000)) + "a2000.go() }",
        "".join(f"class A{n + 1} extends A{n} {{}}\n" for n in range(500)) + "new A500().go()",
    ],
    ids=["brackets", "chain", "functions", "aliases", "bases"],
)
def test_deep_nesting(deep):
    assert "a.js::after" in symbols(build({"a.js": f"{deep};\nfunction after() {{}}"}))


def test_a_file_that_turns_binary_is_retired_and_comes_back():
    graph = build({"a.py": "def f(): ..."})
    assert len(edit(graph, {"a.py": b"\0"}).removed) == 2 and skipped(graph.status()) == {"binary": 1}
    Path(graph.root, "a.py").write_text("def f(): ...")
    assert graph.sync()["parsed"] == 1 and skipped(graph.status()) == {}
