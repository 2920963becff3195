"""The graph as users meet it: through sources, hooks, tasks, commands and recall."""

import json
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from storage.test_failing_disk import needs_namespaces

from memoryguard_hooks.codegraph.anchors import named_in
from support import MEMORYGUARD, Actor, Host, cli, data, fails, git, refused, repository, said, token

FILES = {
    "shop/__init__.py": "",
    "shop/prices.py": "def net_price(gross):\n    return gross / 1.2\n\n\n"
    "def rounded(value):\n    return round(value)\n",
    "shop/cart.py": "from .prices import net_price\n\n\n"
    "def total(items):\n    return sum(net_price(i) for i in items)\n",
    "tests/test_cart.py": "from shop.cart import total\n\n\n"
    "def test_total():\n    assert total([12]) == 10\n",
}
EDITED = FILES["shop/prices.py"].replace("1.2", "1.25")
RENAMED = FILES["shop/prices.py"].replace("net_price", "before_tax")


def eventually(condition):
    for _ in range(1200):
        if result := condition():
            return result
        time.sleep(0.05)
    raise AssertionError("It never happened.")


def settled(user):
    """The tasks' statuses, once none is at work."""

    def statuses():
        found = [task["status"] for task in user.task_list()["items"]]
        return found if not {"queued", "running"} & set(found) else None

    return eventually(statuses)


def names(actor, query):
    return [symbol["name"] for symbol in actor.codegraph_query(query=query)["symbols"]]


def edit(host, path, text):
    """Change a file, and return what the model is told after its edit tool succeeds."""
    path.unlink() if text is None else path.write_text(text)
    if host.name == "codex":
        patch = f"*** Begin Patch\n*** {'Delete' if text is None else 'Update'} File: {path}\n*** End Patch"
        return host.fire("PostToolUse", tool_name="apply_patch", tool_input={"command": patch}).context
    return host.fire("PostToolUse", tool_name="Edit", tool_input={"file_path": str(path)}).context


@pytest.fixture
def code(user, project):
    for name, text in FILES.items():
        (project / name).parent.mkdir(exist_ok=True)
        (project / name).write_text(text)
    git(project, "add", ".")
    git(project, "commit", "-qm", "Add the shop")
    return project


@pytest.fixture
def prices(code, user):
    user.source_add(path=str(code))
    user.codegraph_build()
    return code / "shop" / "prices.py"


def test_nothing_is_read_until_a_folder_is_authorized(code, host, agent):
    host.start()
    assert edit(host, code / "shop" / "prices.py", EDITED) == ""
    assert fails(agent.codegraph_build_bound) == "source_not_found"
    assert agent.context_bootstrap(task="net_price")["codegraph"] is None
    assert cli("source", "preview")["files"] == 4
    assert not (data() / "codegraph").exists()


def test_sessions_that_start_together_build_once_and_later_ones_catch_up(code, user, agent):
    cli("source", "add", code)
    assert fails(agent.codegraph_query, query="total") == "codegraph_not_built"
    with user.context() as context:  # Holding the graph keeps the first build at work until all have started.
        (graph,) = data().glob("codegraph/*/graph.db")
        context.db.run("ATTACH ? AS graph", (str(graph),))
        context.db.run("BEGIN")
        context.db.run("PRAGMA graph.user_version = 1")
        with ThreadPoolExecutor(3) as pool:
            list(pool.map(lambda number: Host("claude", f"s{number}").start(), range(3)))
        context.db.run("ROLLBACK")
    assert settled(user) == ["succeeded"]
    assert names(agent, "net_price") == ["net_price"]
    (code / "shop" / "prices.py").write_text(RENAMED)
    assert agent.context_bootstrap(task="fix `total`")["codegraph"]["symbols"][0]["path"] == "shop/cart.py"
    settled(user)
    assert names(agent, "before_tax") == ["before_tax"]


def test_an_edit_brings_one_report_of_what_it_affects(prices, host):
    report = edit(host, prices, EDITED)
    assert "Changed: net_price\n" in report
    assert "Callers: shop/cart.py:5 total" in report
    assert "Importers: shop/cart.py" in report
    assert "Likely tests: tests/test_cart.py" in report
    assert edit(host, prices, EDITED) == edit(host, prices, FILES["shop/prices.py"]) == ""
    assert "Removed: net_price" in edit(host, prices, None)


def test_a_report_leaves_out_what_the_context_has(prices, code, host):
    edit(host, code / "shop/cart.py", FILES["shop/cart.py"] + "\n\ndef tidy(x):\n    x.rounded()\n")
    assert "Importers:" in edit(host, prices, EDITED)
    report = edit(host, prices, EDITED.replace("(value)\n", "(value, 2)\n"))
    assert report.splitlines()[1:] == ["Changed: rounded", "Possible callers: shop/cart.py:9 tidy"]


def test_one_lookup_gives_all_about_a_name(prices, code, agent):
    note = agent.memory_write(body="net_price assumes one VAT rate.")
    # No hook sees these files.
    (code / "job.py").write_text("def job(x):\n    x.net_price(1)\n    x.net_price(2)\n")
    (code / "broken.py").write_text("def bad(:")
    assert agent.codegraph_lookup(symbol="net_price", limit=1) == {
        "definition": ["shop/prices.py:1 def net_price(gross):"],
        "callers": {"shop/cart.py": ["5 return sum(net_price(i) for i in items)"]},
        "possible_callers": {"job.py": ["2 x.net_price(1)"]},
        "tests": ["tests/test_cart.py"],
        "more": {"possible_callers": 1},
        "memories": [{"memory_id": note["memory_id"], "body": "net_price assumes one VAT rate."}],
        "unread_files": {"partial": 1},
    }
    file = agent.codegraph_lookup(symbol="shop/prices.py")
    assert (file["defines"], file["importers"]) == (["1 net_price", "5 rounded"], ["shop/cart.py"])
    assert "1 resolved, 1 possible" in said("codegraph", "callers", "net_price")
    assert "Files that may hide callers: 1 partial" in said("codegraph", "lookup", "net_price")
    assert "partly parsed" in said("codegraph", "unread")


def test_no_callers_is_checked_against_the_text_and_secrets_stay_masked(prices, code, user, agent):
    (code / "job.py").write_text(f"getattr(shop, 'rounded')('{(secret := token())}')\n")
    found = agent.codegraph_lookup(symbol="rounded")
    assert found["callers"] == {} and "'rounded'" in found["mentions"]["job.py"][0]
    assert secret not in json.dumps(found)
    user.codegraph_auto(on=False)
    (code / "job.py").write_text("")
    assert agent.codegraph_lookup(symbol="rounded")["unread_files"] == {"outdated": 1}


def test_what_is_used_without_a_call_is_not_said_to_have_no_callers(prices, code, agent):
    (code / "a.ts").write_text("export interface Store {}\nexport function shown() {}\n")
    (code / "b.ts").write_text("import { Store } from './a'\nlet store: Store\n")
    found = agent.codegraph_lookup(symbol="Store")
    assert "callers" not in found and found["mentions"] == {"b.ts": ["2 let store: Store"]}
    assert "Lines that name it: 2." in said("codegraph", "callers", "Store")
    (code / "C.vue").write_text("<script>\nimport { shown } from './a'\nshown()\n</script>\n{{ shown() }}\n")
    found = agent.codegraph_lookup(symbol="shown()")
    assert (found["callers"], found["mentions"]) == ({"C.vue": ["3 shown()"]}, {"C.vue": ["5 {{ shown() }}"]})


def test_a_lookup_leaves_out_tests_far_behind_the_best(prices, code, agent):
    (code / "tests/test_prices.py").write_text("from shop.prices import rounded\ndef test_it(): rounded(1)\n")
    assert agent.codegraph_lookup(symbol="rounded")["tests"] == ["tests/test_prices.py"]
    assert agent.codegraph_affected(symbol="rounded")["tests"] == [
        "tests/test_prices.py",
        "tests/test_cart.py",
    ]


def test_a_start_names_the_tool_once_the_graph_is_built(code, user):
    user.source_add(path=str(code))
    assert "codegraph_lookup" not in Host("claude", "first").start().context
    settled(user)
    assert Host("claude", "second").start().context.count("memoryguard_codegraph_lookup") == 1
    settled(user)


def test_a_source_inside_another(prices, code, user):
    user.source_add(path=str(code / "shop"))
    assert names(Actor(), "net_price") == ["net_price"]  # Though only one of them is built.
    assert f"still read as part of {code}" in said("source", "remove", code / "shop")


def test_callers_may_hide_in_another_source(code, user, agent):
    for name in ("shop", "tests"):
        user.source_add(path=str(code / name))
    cli("codegraph", "build")
    assert agent.codegraph_lookup(symbol="total")["unread_files"] == {"elsewhere": 1}


def test_a_dry_run_of_setup_writes_nothing_beside_a_graph(prices):
    (marker,) = data().glob("codegraph/*/root")
    marker.unlink()  # Opening the graph would write it again.
    assert "authorized already" in said("setup", "--dry-run")
    assert not marker.exists()


def test_a_folder_of_repositories_says_why_it_is_empty(project, user):
    repository(project / "inner")
    user.source_add(path=str(project))
    assert "add it as a source of its own" in said("codegraph", "build")


def test_every_header_of_a_patch_counts_and_no_shell_text_does(prices, code, agent):
    codex = Host("codex")
    prices.rename(code / "shop" / "money.py")
    (code / "new.py").write_text("def brand_new(): ...\n")
    codex.fire("PostToolUse", tool_name="Bash", tool_input={"command": "echo > new.py"}, tool_response="")
    assert Host("claude").handlers("PostToolUse", "Bash") == names(agent, "brand_new") == []
    patch = "*** Update File: shop/prices.py\n*** Move to: shop/money.py\n*** Add File: new.py\n+..."
    codex.fire("PostToolUse", tool_name="apply_patch", tool_input={"command": patch})
    assert [each["path"] for each in agent.codegraph_query(query="net_price")["symbols"]] == ["shop/money.py"]
    assert names(agent, "brand_new") == ["brand_new"]


@pytest.mark.parametrize("name", ["cursor", "trae"])
def test_cursors_and_traes_edits_count_too(prices, code, user, scratch_home, name):
    (scratch_home / ".trae").mkdir()
    user.provider_install(providers=[name])
    prices.write_text(EDITED)
    fields = {
        "conversation_id": "c",
        "workspace_roots": [str(code)],
        "tool_input": {"file_path": str(prices)},
    }
    answer = Host(name).fire(
        "postToolUse" if name == "cursor" else "PostToolUse", tool_name="Write", **fields
    )
    assert "Callers: shop/cart.py:5" in str(answer.output)


def test_only_paths_inside_the_source_count(code, user, agent, claude, scratch_home):
    cli("source", "add", code / "shop")
    cli("codegraph", "build")
    (code / "shop" / "link.py").symlink_to(scratch_home / "outside.py")
    assert edit(claude, code / "shop" / "link.py", "def outside(): ...") == ""
    assert edit(claude, code / "tests" / "test_cart.py", "def outside(): ...") == ""
    assert names(agent, "outside") == []
    assert fails(agent.codegraph_update, paths=["tests/test_cart.py"]) == "invalid_argument"
    assert "Callers: shop/cart.py:5" in edit(claude, code / "shop" / "prices.py", EDITED)


def test_automation_can_be_switched_off_and_the_graph_is_kept(prices, user, agent, claude):
    cli("codegraph", "auto", "off", "--default")
    claude.start()
    assert (edit(claude, prices, RENAMED), user.task_list()["total"]) == ("", 0)
    assert names(agent, "net_price") == ["net_price"]
    cli("codegraph", "auto", "on")
    assert "Removed: net_price" in edit(claude, prices, RENAMED)


def test_a_broken_graph_never_holds_up_an_edit_and_is_rebuilt(prices, agent, claude):
    (graph,) = data().glob("codegraph/*/graph.db")
    graph.write_bytes(b"not a database" * 500)
    assert (claude.write(prices, EDITED).output, edit(claude, prices, RENAMED)) == ({}, "")
    assert "codegraph build" in refused("codegraph", "status")["error"]
    cli("codegraph", "build")
    assert names(agent, "before_tax") == ["before_tax"]


def test_an_edit_made_during_a_build_is_not_lost(prices, user, agent, claude):
    (graph,) = data().glob("codegraph/*/graph.db")
    with user.context() as context:
        context.db.run("ATTACH ? AS graph", (str(graph),))
        context.db.run("BEGIN")
        context.db.run("PRAGMA graph.user_version = 1")
        assert edit(claude, prices, RENAMED) == ""
        context.db.run("ROLLBACK")
    edit(claude, prices.with_name("__init__.py"), "\n")
    assert names(agent, "before_tax") == ["before_tax"]


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("Call net_price or `total` on the cart.", {"net_price", "total"}),
        ("See ./shop/prices.py:12, then Cart#add and parse().", {"shop/prices.py", "Cart.add", "parse"}),
        ("税抜き価格はnetPriceで計算する。", {"netPrice"}),
        ("The total is rounded. Prices vary.", set()),
    ],
)
def test_what_a_memory_clearly_names(text, named):
    assert named_in(text) == named


def test_an_edit_brings_the_memories_about_that_code(prices, code, agent, claude):
    about = [
        agent.write("net_price assumes one VAT rate."),
        agent.write("Finance signs off on changes here.", paths=[str(prices)]),
        agent.write("This package must not import Django.", paths=["shop/"]),
    ]
    others = [
        agent.write("`rounded` uses banker's rounding."),
        agent.write("The net price is shown in grey."),
    ]
    report = edit(claude, prices, EDITED)
    assert [each["memory_id"] in report for each in about + others] == [True] * 3 + [False] * 2
    assert "STALE" not in report
    config = agent.write("The pool size in config/db.yaml is tuned by hand.")
    (code / "config").mkdir()
    assert config["memory_id"] in edit(claude, code / "config" / "db.yaml", "pool: 5")


def test_a_memory_is_marked_while_its_code_is_gone_and_never_deleted(prices, agent, claude):
    memory_id = agent.write("net_price assumes one VAT rate.")["memory_id"]
    never_code = agent.write("The vat_rate column is a string.")["memory_id"]
    assert "POSSIBLY STALE: net_price cannot be found" in edit(claude, prices, RENAMED)
    assert "POSSIBLY STALE" in Host("codex").prompt("which VAT rate do we assume?").context
    aware = agent.write("We renamed net_price in the spring.")["memory_id"]
    marks = {
        each["memory_id"]: "possibly_stale" in each
        for each in agent.memory_search(query="net_price vat_rate")
    }
    assert marks == {memory_id: True, never_code: False, aware: False}
    assert agent.memory_read(memory_id=memory_id)["status"] == "active"
    edit(claude, prices, EDITED)
    assert "possibly_stale" not in agent.memory_read(memory_id=memory_id)


def test_a_name_that_lives_on_elsewhere_is_not_stale(prices, code, agent, claude):
    memory_id = agent.write("net_price assumes one VAT rate.")["memory_id"]
    edit(claude, code / "shop" / "money.py", EDITED)
    edit(claude, prices, None)
    assert "possibly_stale" not in agent.memory_read(memory_id=memory_id)


def test_worktrees_keep_their_own_graphs_and_marks_until_they_are_removed(prices, code, agent, scratch_home):
    memory_id = agent.write("Keep shop/prices.py free of imports.")["memory_id"]
    branch = scratch_home / "branch"
    git(code, "worktree", "add", "-q", branch)
    cli("codegraph", "build", cwd=branch)
    (branch / "shop" / "prices.py").unlink()
    cli("codegraph", "build", cwd=branch)
    there = Actor("codex", branch)
    assert (names(agent, "net_price"), names(there, "net_price")) == (["net_price"], [])
    assert ["possibly_stale" in actor.memory_read(memory_id=memory_id) for actor in (agent, there)] == [
        False,
        True,
    ]
    git(code, "worktree", "remove", "--force", branch)
    assert cli("codegraph", "build")["graphs_swept"] == 1
    cli("source", "remove", code)
    assert list(data().glob("codegraph/*")) == []


def test_another_clone_is_not_authorized_but_a_moved_checkout_is(user, scratch_home):
    first, second = (repository(scratch_home / name, "git@example.com:team/app") for name in "ab")
    cli("source", "add", first)
    assert refused("codegraph", "build", cwd=second)["code"] == "source_not_found"
    assert cli("codegraph", "status", cwd=first.rename(scratch_home / "moved"))["built"] is False


def test_queries_take_names_ids_and_paths(prices, code, agent):
    agent.write("net_price assumes one VAT rate.")
    (symbol,) = cli("codegraph", "query", "net_price")["symbols"]
    for name in ("net_price", symbol["id"]):
        assert [(c["name"], c["resolved"]) for c in cli("codegraph", "callers", name)["callers"]] == [
            ("total", True)
        ]
    assert "shop/prices.py:1" in said("codegraph", "callees", "total")
    assert cli("codegraph", "affected", "prices.py", cwd=code / "shop")["tests"] == ["tests/test_cart.py"]
    assert [each["name"] for each in cli("codegraph", "path", "test_total", "net_price")["path"]][
        1
    ] == "total"
    assert len(agent.codegraph_explain(symbol="net_price")["memories"]) == 1
    assert len(agent.codegraph_graph(symbol="total")["nodes"]) >= 3
    assert "Did you mean shop/prices.py::net_price" in refused("codegraph", "callers", "net_pri")["error"]
    assert "Files: 4" in said("codegraph", "status")


def test_a_key_reuses_its_task_and_another_request_meanwhile_is_busy(prices, user, agent):
    with user.context() as context:
        (graph,) = data().glob("codegraph/*")
        queued = context.tasks.queue(context, "codegraph_build", {}, str(graph))
        assert fails(agent.codegraph_build_bound, idempotency_key="k") == "busy"
        with subprocess.Popen([MEMORYGUARD, "codegraph", "build"], stderr=subprocess.PIPE) as foreground:
            assert b"Waiting" in foreground.stderr.readline()
            context.tasks.run(context, queued["task_id"])
    assert foreground.returncode == 0
    task = agent.codegraph_build_bound(idempotency_key="k")
    assert agent.codegraph_build_bound(idempotency_key="k")["task_id"] == task["task_id"]
    assert (
        fails(agent.codegraph_build_bound, idempotency_key="k", codegraph_source_id="s")
        == "idempotency_key_reused"
    )
    assert settled(user) == ["succeeded"] * 3
    assert agent.task_status(task_id=task["task_id"])["result"]["graphs_swept"] == 0


def test_a_killed_build_leaves_the_old_graph_and_is_retried(prices, code, user, agent, claude):
    for number in range(300):
        (code / f"module{number}.py").write_text("".join(f"def f{number}_{n}(): g()\n" for n in range(100)))
    with subprocess.Popen([MEMORYGUARD, "codegraph", "build"], stdout=subprocess.DEVNULL) as build:
        eventually(lambda: any(task["total"] for task in user.task_list()["items"]))
        build.kill()
    assert settled(user) == ["interrupted"]
    assert (names(agent, "net_price"), names(agent, "f299_99")) == (["net_price"], [])
    claude.start()
    assert settled(user) == ["succeeded", "interrupted"]
    assert names(agent, "f299_99") == ["f299_99"]


def test_watch_follows_a_persons_edits(prices, agent):
    with subprocess.Popen([MEMORYGUARD, "watch", "--json"], stdout=subprocess.PIPE) as watch:
        try:
            assert json.loads(watch.stdout.readline())["data"]["watching"]
            watch.stdout.readline()
            prices.write_text(RENAMED)
            eventually(lambda: names(agent, "before_tax"))
        finally:
            watch.send_signal(signal.SIGINT)
    assert watch.returncode in (0, 130)


def test_an_edit_that_a_sync_reached_first_still_gets_its_report(prices, user, claude):
    prices.write_text(RENAMED)
    user.codegraph_build()
    assert "Removed: net_price\nCallers: shop/cart.py:5" in edit(claude, prices, RENAMED)
    assert edit(Host("codex"), prices, RENAMED) == ""


def test_watch_stops_reading_a_folder_that_is_withdrawn(prices, code, user):
    with subprocess.Popen([MEMORYGUARD, "watch", "--json"], stdout=subprocess.PIPE) as watch:
        watch.stdout.readline(), watch.stdout.readline()
        user.source_remove(source=str(code))
        prices.write_text(RENAMED)
        assert json.loads(watch.communicate(timeout=60)[0])["code"] == "source_not_found"
    assert list(data().glob("codegraph/*")) == []


def test_a_subfolder_source_follows_the_ignore_rules_above_it(code, user, agent):
    git(code, "rm", "-qr", "--cached", "shop")
    (code / ".gitignore").write_text("/shop/prices.py\n")
    (code / ".git" / "info" / "exclude").write_text("cart.py\n")
    user.source_add(path=str(code / "shop"))
    assert (user.codegraph_build()["files"], agent.codegraph_status()["skipped"]["ignored"]) == (1, 2)


def test_a_syntax_error_loses_no_name(prices, user, agent, claude):
    memory_id = agent.write("net_price assumes one VAT rate.")["memory_id"]
    assert "Removed: rounded\n" in edit(claude, prices, "def net_price(x:\n    return (x\n")
    user.codegraph_build()
    assert "possibly_stale" not in agent.memory_read(memory_id=memory_id)


def test_a_new_worktree_is_built_at_its_first_edit_and_knows_what_was_lost(prices, code, user, agent):
    memory_id = agent.write("net_price assumes one VAT rate.")["memory_id"]
    older, newer = code.with_name("older"), code.with_name("newer")
    git(code, "worktree", "add", "-q", older)
    edit(Host("claude"), prices, RENAMED)
    git(code, "commit", "-qam", "Rename")
    git(code, "worktree", "add", "-q", newer)
    for folder, is_stale in ((older, False), (newer, True)):
        edit(Host("claude", cwd=folder), folder / "new.py", "def brand_new(): ...\n")
        there = Actor("claude", folder)
        eventually(lambda there=there: there.codegraph_status()["task"]["status"] == "succeeded")
        assert names(there, "brand_new") == ["brand_new"]
        assert ("possibly_stale" in there.memory_read(memory_id=memory_id)) == is_stale
    assert user.source_remove(source=str(newer))["path"] == str(code)


def test_an_edit_in_a_worktree_that_the_host_entered_gets_its_receipt(prices, code, monkeypatch):
    git(code, "worktree", "add", "-q", tree := code / ".claude/worktrees/fix")
    Actor(cwd=tree).codegraph_build()
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(code))
    assert "shop/cart.py" in edit(Host("claude", cwd=tree), tree / "shop/prices.py", RENAMED)
    assert names(Actor(cwd=tree), "before_tax") == ["before_tax"]


def test_several_sources_are_all_built_and_searched(code, user, agent):
    added = [user.source_add(path=str(code / name)) for name in ("tests", "shop")]
    assert cli("codegraph", "build")["files"] == 4
    assert names(agent, "total") == ["total", "test_total"]
    assert agent.codegraph_callers(symbol="net_price")["callers"][0]["name"] == "total"
    assert cli("codegraph", "query", "./shop/cart.py")["symbols"][0]["path"] == "cart.py"
    user.decision_undo(decision_id=added[1]["decision_id"])
    assert len(list(data().glob("codegraph/*"))) == 1


@needs_namespaces
def test_watch_goes_past_a_folder_that_it_may_not_read(prices, code, agent):
    for name in ("a", "pgdata", "z"):
        (code / name).mkdir(0)
    (code / ".gitignore").write_text("/a\n/pgdata\n/z\n")
    command = ["unshare", "--map-user=1", MEMORYGUARD, "watch", "--json"]  # Root reads everything.
    with subprocess.Popen(command, stdout=subprocess.PIPE) as watch:
        try:
            for line in (watch.stdout.readline(), watch.stdout.readline()):
                assert json.loads(line)["ok"], line
            prices.write_text(RENAMED)
            eventually(lambda: names(agent, "before_tax"))
            (code / "new").mkdir()
            for name in ("first_one", "second_one"):
                (code / "new" / f"{name}.py").write_text(f"def {name}(): pass\n")
                eventually(lambda name=name: names(agent, name))
        finally:
            watch.send_signal(signal.SIGINT)


def test_an_update_that_runs_out_of_time_leaves_the_rest_to_a_build(prices, code, agent, monkeypatch):
    builds = []
    monkeypatch.setattr("memoryguard_hooks.codegraph.engine.graph.MAX_SECONDS", 0)
    monkeypatch.setattr("memoryguard_hooks.codegraph.graphs.start_build", lambda *given: builds.append(given))
    for name in "abc":
        (code / f"{name}.py").write_text(f"def new_{name}(): ...\n")
    assert agent.codegraph_lookup(symbol="new_a")["unread_files"] == {"outdated": 2}
    assert len(builds) == 1 and not names(agent, "new_b")
    assert agent.codegraph_lookup(symbol="new_b")["unread_files"] == {"outdated": 1}
