"""Queries, updates and syncs."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from codegraph_support import build, edges, edit, symbols, write

from memoryguard_hooks import MemoryGuardError
from memoryguard_hooks.codegraph.engine.graph import Graph
from memoryguard_hooks.codegraph.engine.language import Call, Definition, Language
from memoryguard_hooks.codegraph.languages import BUILT_IN, built_in
from support import fails

CART = """\
class Cart:
    def __init__(self): ...

    def add(self, item):
        return price(item)

    def ship(self): ...

def price(item):
    return 1
"""
SHOP = {
    "cart.py": CART,
    "api.py": "from cart import Cart\n\ndef buy():\n    Cart().add(1)\n\nclass Gift(Cart): ...",
    "jobs.py": "def nightly(order):\n    order.ship()",
    "tests/test_api.py": "from api import buy\n\ndef test_buy():\n    buy()",
    "tests/test_cart.py": "",
}
MANY = {f"m{number}.py": f"from cart import price\ndef f{number}():\n    price()" for number in range(120)}


@pytest.fixture
def graph():
    graph = build(SHOP)
    yield graph
    graph.close()


def ids(found):
    return [item["id"] for item in found]


@pytest.mark.parametrize("text", ["cart.py::Cart.add", "Cart.add", "Cart::add", "cart.Cart.add", "add"])
def test_exact_takes_ids_and_names(graph, text):
    assert ids(graph.exact(text)) == ["cart.py::Cart.add"]


def test_a_method_is_found_through_an_heir(graph):
    assert ids(graph.inherited("Gift.add")) == ["cart.py::Cart.add"]
    assert graph.inherited("Gift.nothing") == graph.inherited("add") == []


def test_find_ranks_exact_then_prefix_then_substring(graph):
    assert ids(graph.find("buy", 9)) == ["api.py::buy", "tests/test_api.py::test_buy"]
    assert ids(graph.find("car", 9)) == ["cart.py::Cart", "cart.py", "tests/test_cart.py"]
    assert ids(graph.find("tests/", 1)) == ["tests/test_api.py"]
    assert ids(graph.exact("test_api.py")) == ["tests/test_api.py"]
    assert graph.exact("Gift.add") == graph.exact("ad") == graph.find("%", 9) == graph.find("\udcff", 9) == []


def test_edges_say_whether_they_are_resolved_and_where(graph):
    [resolved], [guessed] = graph.callers("cart.py::price", 9), graph.callers("cart.py::Cart.ship", 9)
    assert (resolved["id"], resolved["resolved"], resolved["call_line"]) == ("cart.py::Cart.add", True, 5)
    assert (guessed["id"], guessed["resolved"]) == ("jobs.py::nightly", False)
    assert ids(graph.callers("cart.py::Cart.__init__", 9)) == ["api.py::buy"]


def test_relatives(graph):
    assert {key: ids(found) for key, found in graph.relatives("cart.py::Cart").items()} == {
        "bases": [],
        "subclasses": ["api.py::Gift"],
        "members": ["cart.py::Cart.__init__", "cart.py::Cart.add", "cart.py::Cart.ship"],
        "imports": [],
        "importers": ["api.py"],
    }
    assert ids(graph.relatives("cart.py")["members"]) == ["cart.py::Cart", "cart.py::price"]


def test_route(graph):
    chain = ["tests/test_api.py::test_buy", "api.py::buy", "cart.py::Cart.add", "cart.py::price"]
    assert ids(graph.route(chain[0], chain[-1], 3)) == chain
    assert graph.route(chain[0], chain[-1], 2) == graph.route(chain[-1], chain[0], 9) == []
    assert ids(graph.route("tests/test_api.py", "cart.py", 9)) == ["tests/test_api.py", "api.py", "cart.py"]
    assert graph.route("jobs.py::nightly", "cart.py::Cart.ship", 9)[-1]["resolved"] is False
    assert ids(graph.route("api.py::buy", "cart.py::Cart.__init__", 9))[1] == "cart.py::Cart"


def test_affected(graph):
    found = graph.affected(["cart.py::price"], 3, 9)
    assert ids(found["callers"]) == ["cart.py::Cart.add", "api.py::buy", "tests/test_api.py::test_buy"]
    assert (found["importers"], found["tests"]) == (["api.py"], ["tests/test_cart.py", "tests/test_api.py"])
    assert not found["truncated"] and graph.affected(["cart.py::price"], 3, 2)["truncated"]
    whole_file = graph.affected(["cart.py"], 1, 9)["callers"]
    assert ids(whole_file) == ["api.py::buy", "api.py::Gift", "jobs.py::nightly"]


def test_neighbourhood(graph):
    files = graph.neighbourhood(None, "files", 2)
    assert ids(files["nodes"]) == ["api.py", "cart.py"] and files["truncated"]
    assert files["edges"] == [{"source": "api.py", "target": "cart.py", "kind": "import", "resolved": True}]
    around = graph.neighbourhood("cart.py::Cart.add", "symbols", 9)
    assert ids(around["nodes"]) == ["cart.py::Cart.add", "cart.py::price", "api.py::buy"]
    assert json.loads(json.dumps(around)) == around and not around["truncated"]
    assert ids(graph.neighbourhood(None, "symbols", 1)["nodes"]) == ["cart.py::Cart"]


def test_unknown_ids_have_empty_answers(graph):
    assert graph.callers("x", 9) == graph.callees("x", 9) == graph.route("x", "cart.py", 9) == []
    assert not any(graph.relatives("x").values()) and not any(graph.affected(["x"], 2, 9).values())
    assert not any(graph.neighbourhood("x", "files", 9).values())


def test_status(graph, tmp_path):
    status = graph.status()
    assert (status["built"], status["files"], status["symbols"]) == (True, 5, 9)
    assert (status["edges"], status["languages"]) == ({"resolved": 7, "guessed": 1}, {"python": 5})
    assert not Graph(str(tmp_path / "new.db"), graph.root).status()["built"]


def test_an_edit_reports_only_the_symbols_whose_text_changed(graph):
    changes = edit(graph, {"cart.py": "\n\n" + CART.replace("price(item)\n", "price(item) * 2\n")})
    assert (changes.files, ids(changes.changed), changes.removed) == (["cart.py"], ["cart.py::Cart.add"], [])
    assert (ids(changes.callers), changes.importers) == (["api.py::buy"], ["api.py"])
    assert changes.tests == ["tests/test_cart.py", "tests/test_api.py"]


def test_a_new_decorator_changes_its_function(graph):
    assert ids(edit(graph, {"cart.py": CART.replace("def price", "@cache\ndef price")}).changed) == [
        "cart.py::price"
    ]


def test_a_rename_reports_the_former_callers(graph):
    changes = edit(graph, {"cart.py": CART.replace("def add", "def put")})
    assert (ids(changes.changed), ids(changes.removed)) == (["cart.py::Cart.put"], ["cart.py::Cart.add"])
    assert ids(changes.callers) == ["api.py::buy"]
    assert ids(graph.callees("api.py::buy", 9)) == ["cart.py::Cart"]


def test_a_deleted_file_is_retired(graph):
    changes = edit(graph, {"api.py": None})
    assert ids(changes.removed) == ["api.py", "api.py::buy", "api.py::Gift"]
    assert ids(changes.callers) == ["tests/test_api.py::test_buy"]
    assert changes.importers == changes.tests == ["tests/test_api.py"]
    assert graph.exact("buy") == []


def test_a_moved_folder_is_retired(graph):
    os.rename(Path(graph.root, "tests"), Path(graph.root, "checks"))
    assert graph.update(["tests"]).files == ["tests/test_api.py", "tests/test_cart.py"]


def test_an_unchanged_file_writes_nothing(graph):
    written = graph.db.connection.total_changes
    assert not any(edit(graph, {"cart.py": CART.replace("\n", "\r\n").encode(), "notes.txt": "hello"}))
    assert graph.db.connection.total_changes == written


def test_an_update_leaves_most_dependants_for_the_next_query():
    graph = build(SHOP | MANY)
    changes = edit(graph, {"cart.py": "from money import price", "money.py": "def price(): ..."})
    assert len(changes.callers) == len(changes.importers) == 30
    assert graph.db.value("SELECT count(*) FROM files WHERE stale") > 100
    assert len(graph.callers("money.py::price", 500)) == 120


def test_sync_reads_only_what_changed(graph):
    for name in SHOP:
        os.utime(Path(graph.root, name), (1, 1))
    assert graph.sync()["parsed"] == 0
    write(graph.root, {"cart.py": CART.replace("ship", "send"), "jobs.py": None, "new.py": ""})
    os.utime(Path(graph.root, "cart.py"), (2, 2))
    assert graph.sync() == {"files": 5, "parsed": 2, "unchanged": 3, "removed": 1, "skipped": 0}


def test_a_graph_in_the_first_format_answers_and_is_then_read_again(graph):
    graph.db.run("ALTER TABLE edges DROP COLUMN more_lines")
    graph.db.run("PRAGMA user_version = 1")
    graph.db.run("REPLACE INTO state VALUES ('edition', 3)")
    upgraded = Graph(graph.db.path, graph.root)
    assert ids(upgraded.callers("cart.py::price")) == ["cart.py::Cart.add"]
    assert upgraded.sync()["parsed"] == len(SHOP)


def test_a_missing_root_keeps_its_graph(graph):
    os.rename(graph.root, graph.root + "-unmounted")
    with pytest.raises(MemoryGuardError, match="not a folder"):
        graph.sync()
    assert graph.status()["files"] == 5


def test_during_a_sync_readers_see_the_old_graph_and_updates_are_refused(graph):
    before, other = symbols(graph), Graph(graph.db.path, graph.root)
    write(graph.root, MANY)

    def progress(done, total):
        assert done <= total
        if done == 60:
            assert symbols(other) == before
            with pytest.raises(MemoryGuardError) as refusal:
                other.update(["m1.py"])
            assert refusal.value.code == "busy"
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        graph.sync(progress)
    assert symbols(graph) == before


@pytest.mark.skipif(not os.path.exists("/proc/self/cwd"), reason="finds the workers through /proc")
def test_a_killed_sync_leaves_the_old_graph_and_no_workers(graph):
    before = symbols(graph)
    write(graph.root, {name: "\n".join(f"def f{n}(): g()" for n in range(10)) for name in MANY})
    script = """if True:
        import glob, os, sys
        from memoryguard_hooks.codegraph.engine.graph import Graph
        def progress(done, total):
            if done == 5:
                print(*(open(path).read() for path in glob.glob("/proc/self/task/*/children")), flush=True)
                os.kill(os.getpid(), 9)
        Graph(*sys.argv[1:]).sync(progress)
    """
    result = subprocess.run([sys.executable, "-c", script, graph.db.path, graph.root], capture_output=True)
    assert result.returncode == -signal.SIGKILL and result.stdout.split()

    def is_running(pid):
        return os.path.exists(f"/proc/{int(pid)}/cwd")

    for _ in range(1000):
        if any(map(is_running, result.stdout.split())):
            time.sleep(0.01)
    assert not any(map(is_running, result.stdout.split()))
    assert symbols(graph) == before
    assert graph.sync()["parsed"] == 120


def test_a_build_goes_on_without_workers_if_none_can_start(monkeypatch):
    monkeypatch.setattr(sys, "executable", "/missing/python")
    assert len(build(SHOP | MANY).callers("cart.py::price", 500)) == 121


def test_a_plugin_adds_a_language():
    starlark = Language(
        name="starlark",
        suffixes=(".bzl",),
        grammar=("tree_sitter_python", "language"),
        definitions={"function_definition": Definition("function", lambda node: node.named_child(0))},
        calls={"call": Call("function")},
    )
    graph = build(MANY | {"rules.bzl": "def a(): b(); f1()\ndef b(): pass"}, extra_languages=[starlark])
    assert edges(graph) == {"rules.bzl::a -> rules.bzl::b"}
    assert graph.status()["languages"] == {"python": 120, "starlark": 1}


def test_a_graph_opened_without_its_plugin_recovers_at_the_next_sync():
    plugin = built_in(".py")._replace(name="snake", suffixes=(".snake",))
    graph = build({"a.snake": "from b import f\nf()", "b.py": ""}, extra_languages=[plugin])
    assert edit(Graph(graph.db.path, graph.root), {"b.py": "def f(): ..."}).changed
    graph.sync()
    assert edges(graph) == {"a.snake -> b.py::f"}


def test_an_update_does_not_wait_out_a_build():
    graph = build({"a.py": "def f(): ..."})
    patient = Graph(graph.db.path, graph.root, patience=3600)
    with graph.db.transaction():
        assert fails(patient.update, paths=["a.py"]) == "busy"
    assert patient.db.patience == 3600


def test_the_table_of_suffixes_matches_the_descriptions():
    assert all(suffix in built_in(suffix).suffixes for suffix in BUILT_IN)


def test_an_update_imports_nothing_costly(graph):
    write(graph.root, {"cart.py": "", ".gitignore": "*.log"})
    script = """if True:
        import sys
        before = set(sys.modules)
        from memoryguard_hooks.codegraph.engine.graph import Graph
        assert Graph(*sys.argv[1:]).update(["cart.py"]).removed
        print(*set(sys.modules) - before)
    """
    loaded = subprocess.check_output([sys.executable, "-c", script, graph.db.path, graph.root], text=True)
    costly = {
        "dataclasses",
        "filelock",
        "hashlib",
        "importlib.resources",
        "pathlib",
        "pathspec",
        "subprocess",
    }
    assert not costly & set(loaded.split()) and "javascript" not in loaded
