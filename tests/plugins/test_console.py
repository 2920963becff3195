"""The console over HTTP: who gets in, what stays text, other plugins' pages, and the commands."""

import html
import random
import re
import subprocess
import sys
from datetime import date
from itertools import combinations
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
from browser import Client, client, serving, transcript  # noqa: F401

from memoryguard_hooks import MemoryGuardError
from memoryguard_hooks.extension.manager import Plugins
from memoryguard_hooks.governance.ledger import deciding
from memoryguard_hooks.operations.catalog import Catalog
from memoryguard_hooks.plugins.console import Page
from memoryguard_hooks.plugins.console.diffing import diff
from memoryguard_hooks.plugins.console.drawing import Node, draw
from memoryguard_hooks.plugins.console.rendering import _ENVIRONMENT
from memoryguard_hooks.plugins.usage.charts import chart
from memoryguard_hooks.system.settings import DISABLED
from support import MEMORYGUARD, Actor, Host, data, fails, files_holding, repository, run, token

# ruff: noqa: F811

MARKUP = "<img src=x onerror=alert(1)>\"'{{7*7}}"
TICKS = r'name="ids" value="(\w+)"'
MANUAL = Path(__file__).parents[2] / "docs/console.md"
MENU = ["overview", "agents", "memory", "codegraph", "rules", "history", "risks", "usage", "library"]


def pages():
    with Actor().context() as context:
        return context.plugins.collect("memoryguard_pages", object, context=context)


def test_only_this_launchs_token_opens_it(client, project):
    assert client.host.startswith("127.0.0.1:")
    assert "token" not in client.entry.headers["location"]
    cookie = client.entry.headers["set-cookie"]
    assert all(part in cookie for part in ("HttpOnly", "SameSite=strict", f"Path={client.root}"))
    assert client.get("overview").status == 200
    with serving(project) as other:
        stranger = Client(other.address())
        for path in (
            "/",
            client.root,
            f"{client.root}console.css",
            f"{client.root}?token={other.gate.token}",
        ):
            for cookie in ("", stranger.cookie, "memoryguard=é"):
                refusal = client.send("GET", path, Cookie=cookie)
                assert (refusal.status, client.root in refusal.text) == (403, False)
        once = other.address(once=True)
        assert [Client(once).entry.status for _ in range(2)] == [303, 403]


def test_host_origin_and_csrf_are_checked(client, user):
    own, path = f"http://{client.host}", f"{client.root}memory"
    for host in ("example.com", f"example.com:{client.host.split(':')[1]}", "127.0.0.1:1"):
        assert client.send("GET", path, Host=host).status == 403
    assert client.send("GET", path, Origin="http://example.com").status == 403
    csrf, form = client.csrf, "do=add&scope=user&body=Builds+use+Bazel.&csrf="
    for headers in ({}, {"Origin": "null"}, {"Origin": "http://127.0.0.1:1"}, {"Origin": own, "Cookie": ""}):
        assert client.send("POST", path, form + csrf, **headers).status == 403
    for wrong in ("", csrf[1:], "%C3%A9"):
        assert client.send("POST", path, form + wrong, Origin=own).status == 403
    assert client.send("POST", path, f"{form}{csrf}&x={'x' * 1_000_000}", Origin=own).status == 413
    assert client.send("GET", f"{path}?{form}{csrf}").status == 200
    assert user.bodies() == []
    assert client.send("POST", path, form + csrf, Origin=own).status == 303
    assert user.bodies() == ["Builds use Bazel."]


def test_every_answer_carries_the_content_policy(client):
    answers = [client.entry, client.get("overview"), client.get("nowhere"), client.send("GET", "/")]
    for answer in [*answers, client.get("console.js"), client.get("../../settings.toml")]:
        policy = answer.headers["content-security-policy"]
        assert (
            "default-src 'none'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy
        )
        assert answer.headers["cache-control"] == "no-store"


def test_every_page_has_an_empty_state_before_anything_is_installed():
    with serving() as server:
        client = Client(server.address())
        for name in [*MENU, "memory/graph", "overview/decisions", "risks/quarantine", "risks/stale"]:
            answer = client.get(name)
            assert (answer.status, 'class="empty"' in answer.text) == (200, True), name


@pytest.mark.skipif(sys.platform == "win32", reason="Windows allows no markup in a file's name.")
def test_markup_stays_text_on_every_page_that_links_lead_to(user, scratch_home):
    folder = repository(scratch_home / MARKUP)
    operator, agent = Actor(cwd=folder), Actor("claude", folder, session=MARKUP)
    (folder / f"{MARKUP}.py").write_text("import plain\n\ndef buy():\n    plain.pay()\n")
    (folder / "plain.py").write_text("def pay(): pass\n")
    (folder / f"{MARKUP}.md").write_text(f"# `{MARKUP}`\n\nNever write `{MARKUP}`. See [it](gone.md).\n")
    for port in (8080, 9090):
        written = agent.write(f"{MARKUP} listens on port {port}.", keywords=[MARKUP], paths=[MARKUP])
    agent.memory_update(memory_id=written["memory_id"], body=f"{MARKUP} listens on port 9091.", reason=MARKUP)
    agent.write(f"{MARKUP} {token()}")
    operator.rule(f"Never write {MARKUP}.")
    transcript(folder, MARKUP, MARKUP)
    operator.source_add(path=str(folder))
    for operation in (operator.codegraph_build, operator.history_import, operator.usage_import):
        operation()
    operator.knowledge_add(path=str(folder))
    with serving(folder) as server:
        client = Client(server.address())
        client.post("risks/audit", "run")
        waiting = [client.address(name, {"q": query}) for name in MENU for query in ("", MARKUP)]
        seen, showing = set(), set()
        while waiting:
            parts = urlsplit(address := waiting.pop())
            name = parts.path.removeprefix(client.root)
            # One address of each shape is enough.
            if (shape := (name, *re.findall(r"(\w+)=[^&]", parts.query))) not in seen and "project" in shape:
                seen.add(shape)
                answer = client.send("GET", address)
                assert answer.status == 200, address
                assert "<img src=x" not in answer.text and "\"'{{" not in answer.text, address
                showing |= {name} if "&lt;img src=x" in answer.text.partition("<main")[2] else set()
                waiting += map(html.unescape, re.findall(r'<a [^>]*href="(/[^"#]+)', answer.text))
    assert {page.name for page in pages()} - {"journal/task", "law/text"} <= {shape[0] for shape in seen}
    assert {"memory/graph", "codegraph", "history/conversation", "library/document", "risks"} <= showing


@pytest.mark.slow
def test_odd_queries_and_forms_get_a_message_and_never_a_crash(client, agent):
    memory_id, rng = agent.write("Builds use Bazel.")["memory_id"], random.Random(7)
    odd = ["", "-1", "0", "9" * 30, "1.5", "\0", "é\u202e", "x" * 3000, "../..", "all", memory_id]
    names = "q id at offset status kind agent role session turn days count source level view host passage"
    names += " extract only from answer"
    fields = "id body scope target revision to priority keep relation path ids mode group agent session turn"
    fields += " seen was agreed turns"
    for page in pages():
        for _ in range(4):
            query = {name: rng.choice(odd) for name in rng.sample(names.split(), 4)}
            assert client.get(page.name, **query).status < 500, (page.name, query)
        for action in sorted({*getattr(page, "actions", ())} - {"check", "import", "authorize", "purge"}):
            form = {name: rng.choice(odd) for name in fields.split()}
            assert client.post(page.name, action, **form).status < 500, (page.name, action, form)
    assert client.get("overview", project="p_gone").status == 404


def test_quarantine_is_masked_until_revealed_and_only_to_the_user(client, agent):
    memory_id = agent.write(f"The bot signs in with {(secret := token())}")["memory_id"]
    text = client.get("overview").text
    assert '<p class="quiet">Held back' in text.partition("Needs attention")[0]
    client.agree("risks/quarantine", "release", id=memory_id)
    Actor().decision_undo(decision_id=Actor().decision_list()["items"][0]["decision_id"])
    for name in ("overview", "risks/quarantine", "memory", "memory/item", "memory/graph"):
        text = client.get(name, id=memory_id, status="all").text
        assert "[masked" in text and secret not in text
    Actor().memory_delete(memory_id=memory_id)
    assert secret not in client.get("memory/item", id=memory_id).text
    Actor().memory_restore(memory_id=memory_id)
    assert secret in client.post("risks/quarantine", "reveal", id=memory_id).text
    assert secret not in client.get("risks/quarantine").text
    assert fails(agent.quarantine_reveal, memory_id=memory_id) == "admin_scope_required"
    assert Host("claude").shell("memoryguard invoke quarantine_reveal '{}'").denial
    assert "Erased for good" in client.post("risks/quarantine", "purge", id=memory_id, then="risks").text
    assert files_holding(secret) == []


def test_projects_are_seen_apart_or_together_even_once_a_folder_is_gone(client, agent, user, scratch_home):
    agent.write("Builds use Bazel.")
    Actor("codex", other := repository(scratch_home / "site")).write("Builds are deployed on Fridays.")
    site = next(each["project_ref"] for each in user.project_list() if each["folder"] == str(other))
    other.rename(scratch_home / "moved")

    def shown(name, **query):
        return [word for word in ("Bazel", "Fridays") if word in client.get(name, **query).text]

    for name, query in (("overview", {}), ("memory", {}), ("memory", {"q": "builds"}), ("memory/graph", {})):
        assert shown(name, **query) == ["Bazel"]
        assert shown(name, project=site, **query) == ["Fridays"]
        assert shown(name, project="", **query) == ["Bazel", "Fridays"]


def test_memories_are_filtered_paged_merged_locked_and_accepted(client, agent, user):
    ids = [agent.write(f"Service s{number} is owned by team t{number}.")["memory_id"] for number in range(32)]
    proposed = Actor("codex").write("I prefer tabs.", write_policy="propose_only")["memory_id"]
    assert [client.get("memory", offset=at).text.count('name="ids"') for at in (0, 30)] == [30, 2]
    assert "Merge anyway" in client.post("memory", "merge", ids=ids[:2]).text
    assert len(user.bodies()) == 32
    client.agree("memory", "merge", ids=ids[:2])
    client.post("memory/item", "accept", {"id": proposed}, id=proposed)
    client.post("memory/item", "lock", {"id": proposed}, id=proposed)
    assert fails(agent.memory_delete, memory_id=proposed) == "memory_locked"
    assert user.bodies(agent="codex") == user.bodies(query="tabs") == ["I prefer tabs."]
    assert len(user.bodies(session_id="s1")) == 31
    assert "What replaced what" in client.get("memory/item", id=ids[1]).text


def test_a_habit_becomes_a_rule_whose_audience_can_change(client, agent, user):
    habit, codex = agent.write("I prefer tabs."), Actor("codex")
    rule = {"id": habit["memory_id"]}
    client.post("rules", "promote", **rule, revision=1)
    assert client.post("rules", "readdress", **rule, revision=1, target="agent:codex").status == 409
    client.post("rules", "readdress", **rule, revision=2, target="agent:codex")
    assert (agent.rules(), codex.rules()) == ([], ["I prefer tabs."])
    text = client.post("rules", "exempt", **rule, target="runtime_role:main").text
    assert "Only Codex" in text and codex.rules() == []
    client.post("rules", "revoke", id=re.search(r"x_[0-9a-f]{16}", text)[0])
    client.post("rules", "add", body="Never push to main.", scope="user", target="agent:claude")
    assert (agent.rules(), codex.rules()) == (["Never push to main."], ["I prefer tabs."])


def test_all_agents_means_every_group_and_the_audience_menu_starts_at_the_present_one(client, user):
    rule = user.rule("Never push to main.")["memory_id"]
    user.binding_create(agent_instance_id="codex", share_group_id="work")
    text = client.get("rules").text
    assert "<span>The group shared</span>" in text and "<span>All agents</span>" not in text
    everybody = re.search(r'"Who gets it">\s*<option value="(.*?)" ?>All agents', text)[1]
    client.post("rules", "add", body="Always sign commits.", scope="project", target=everybody)
    assert Actor("codex").rules() == ["Always sign commits."]
    assert Actor("codex", Path.home()).rules() == []
    text = client.post("rules", "readdress", id=rule, revision=1, target="agent:codex").text
    assert text.count('value="agent:codex" selected') == 1


@pytest.mark.parametrize("action", ["accept", "lock", "delete"])
def test_a_button_does_not_act_on_text_that_the_user_has_not_seen(client, agent, action):
    place = {"id": agent.write("I prefer tabs.", write_policy="propose_only")["memory_id"]}
    text = client.get("memory/item", **place).text
    revision = re.search(rf'name="revision" value="(\d+)"[^/]*name="do" value="{action}"', text)[1]
    agent.memory_update(memory_id=place["id"], body="I prefer spaces.")
    refused = client.post("memory/item", action, place, **place, revision=revision)
    assert refused.status == 409 and 'large">I prefer spaces.' in refused.text
    assert agent.memory_read(memory_id=place["id"])["revision"] == 2


def test_search_goes_by_meaning_where_a_plugin_offers_it(client, agent, monkeypatch):
    def similar(self, hook, **given):
        if hook != "memoryguard_similar":
            return call(self, hook, **given)
        view = given["entries"]
        offered.update({view.text(n)[1].strip(): n for shelf in view.shelves for n in view.entries(shelf)})
        return [{number: 0.5 for text, number in offered.items() if "car" in text}]

    agent.write("The car is parked outside.")
    agent.memory_delete(memory_id=agent.write("We sold an automobile.")["memory_id"])
    assert "parked" not in client.get("memory", q="automobile").text
    call, offered = Plugins.call, {}
    monkeypatch.setattr(Plugins, "call", similar)
    text = client.get("memory", q="automobile", status="all").text
    assert "parked" in text and "We sold" in text
    assert list(offered) == ["The car is parked outside."]
    assert "parked" not in client.get("memory", q="automobile", agent="codex").text


def test_the_audit_runs_only_when_asked_and_a_purge_drops_it(client, agent, user, project, monkeypatch):
    (project / "CLAUDE.md").write_text("".join(f"See [it](gone{n}.md).\n" for n in range(35)))
    user.source_add(path=str(project))
    call, calls = Catalog.call, []
    monkeypatch.setattr(Catalog, "call", lambda *given: calls.append(given[2]) or call(*given))
    pages = [client.post("risks/audit", "run").text, client.get("risks/audit", offset=30).text]
    first, rest = (set(re.findall(r"f_[0-9a-f]{12}", text)) for text in pages)
    assert len(first) == 30 and rest and not first & rest
    for finding_id in rest:
        text = client.get("risks/finding", id=finding_id, offset=30).text
        assert all(part in text for part in ("How to mend it", "CLAUDE.md", "offset=30"))
    assert "Run the audit" in client.get("risks/audit", project="").text
    assert calls.count("audit") == 1 and calls.count("explain") <= 1 < len(rest)
    memory_id = agent.write("Builds use Bazel.")["memory_id"]
    assert "Run the audit" in client.post("memory/item", "purge", id=memory_id, then="risks/audit").text


def test_warming_up_leaves_the_first_visit_no_template_to_compile(user):
    with serving() as server:
        _ENVIRONMENT.cache.clear()
        server.warm_up()
        ready = set(_ENVIRONMENT.cache)
        assert Client(server.address()).get("overview").status == 200
        assert set(_ENVIRONMENT.cache) == ready


def test_settling_a_close_call_and_undoing_a_conversation(client, agent, user):
    ids = [agent.write(body)["memory_id"] for body in ("Builds use Bazel.", "We ship on Fridays.")]
    with user.context() as context, deciding(context, "memory_write") as decision:
        decision.link("pending", ids[1], ids[0], "They are alike.")
    pending = re.search(r"l_[0-9a-f]{16}", client.get("risks/close-calls").text)[0]
    assert "No close calls" in client.post("risks/close-calls", "settle", id=pending, relation="new").text
    edit = user.memory_update(memory_id=ids[0], body="Builds use Buck.")
    assert "Undo the rest" in client.post("overview/decisions", "undo", session_id="s1").text
    client.post("overview", "undo", decision_id=edit["decision_id"])
    assert 'name="session_id" value="s1"' in client.get("overview/decisions", session="s1").text
    client.agree("overview/decisions", "undo", session_id="s1")
    assert user.bodies() == []


def test_hosts_groups_sources_and_the_hook_mode(client, user, project):
    (Path.home() / ".codex/hooks.json").unlink()
    assert "Codex needs repair" in client.get("overview").text
    client.post("agents", "repair", provider="codex")
    assert "needs repair" not in client.get("overview").text
    client.post("agents", "mode", mode="observe")
    assert user.setting_get(name="hooks.mode")["value"] == "observe"
    assert "up to 64 letters" in client.post("agents", "bind", agent="codex", group="a b").text
    client.agree("agents", "bind", agent="codex", group="work")
    assert Actor("codex").resolve_group()["share_group_id"] == "work"
    for path in (".", "~\0"):
        assert "whole path" in client.post("agents", "add_source", path=path).text
    client.post("agents", "add_source", path="~/shop")
    client.post("codegraph", "automate", state="off")
    assert user.codegraph_status()["auto"] is False


def test_history_and_usage_come_from_transcripts(client, user, project):
    transcript(project, "We decided to keep one replica per region.", "Noted.")
    client.finish("history", "import"), client.finish("usage", "import")
    assert "one replica" in client.get("history", q="replicas").text
    place = {"session": "claude:s1"}
    ids = re.findall(TICKS, client.get("history/conversation", **place, extract="yes").text)
    assert user.bodies() == []
    client.post("history/conversation", "accept", place, **place, ids=ids, scope="project")
    assert user.bodies() == ["We decided to keep one replica per region."]
    measured, _, estimated = client.get("usage").text.partition("<h2>Estimated")
    assert "1,234" in measured and "1,234" not in estimated and "≈" in estimated and "≈" not in measured


def test_the_library_reads_in_the_background_and_keeps_a_trash(client, user, scratch_home):
    (notes := scratch_home / "notes").mkdir()
    (notes / "deploy.md").write_text("# Deploying\n\nNever roll back a migration by hand.\n")
    client.finish("library", "add", path="~/notes", scope="project")
    assert "by hand" in client.get("library", q="migration").text
    (document,) = user.knowledge_documents()["items"]
    place = {"id": document["document_id"]}
    preview = client.get("library/document", **place, extract="yes").text
    client.post("library/document", "accept", place, **place, ids=re.findall(TICKS, preview), scope="user")
    assert "Never roll back a migration by hand." in user.bodies()[0]
    assert "Trash" in client.post("library", "remove", id=document["book_id"]).text
    assert "Trash" not in client.post("library", "restore", id=document["book_id"]).text


def test_stale_memories_are_listed(client, agent, user, project):
    (project / "legacy.py").write_text("def send_invoice(): pass\n")
    user.source_add(path=str(project))
    user.codegraph_build()
    agent.write("Invoices go through `send_invoice`.")
    assert "Nothing is stale" in client.get("risks/stale").text
    (project / "legacy.py").unlink()
    user.codegraph_build()
    assert "Invoices go through" in client.get("risks/stale").text


def test_the_code_graphs_lists_go_on_to_their_ends(client, user, project):
    callers = "".join(f"def user_{n:02}(): load()\n" for n in range(45))
    (project / "a.py").write_text(f"def load(): user_00()\n{callers}")
    (project / "broken.py").write_text("def bad(:")
    user.source_add(path=str(project))
    user.codegraph_build()
    for query in ({"q": "user_"}, {"at": "a.py::load", "level": "symbols"}):
        first, second = (client.get("codegraph", **query, offset=offset).text for offset in (0, 40))
        assert 'rel="next"' in first and "user_44" not in first
        assert 'rel="next"' not in second and "user_44" in second
    assert "Used by" in client.get("codegraph", at="a.py::user_00", level="symbols").text
    assert "0 skipped, 1 partly parsed" in first and "broken.py" in client.get("codegraph", unread=1).text


def test_a_hit_in_the_code_graph_opens_in_its_own_source(client, user, project):
    for name in ("one", "two"):
        (project / name).mkdir()
        (project / name / "utils.py").write_text("def load(): ...")
        user.source_add(path=str(project / name))
    with user.context() as context:
        ids = [source.id for source in context.sources]
    for id_ in ids:
        user.codegraph_build(codegraph_source_id=id_)
    hits = re.findall(r'class="subject" href="[^"]*source=(\w+)', client.get("codegraph", q="load").text)
    assert hits == ids


def offer(monkeypatch, more):
    collect = Plugins.collect

    def with_more(self, hook, kind, **given):
        return collect(self, hook, kind, **given) + more * (hook == "memoryguard_pages")

    monkeypatch.setattr(Plugins, "collect", with_more)


def test_the_manuals_example_page_works(client, tmp_path, monkeypatch):
    blocks = dict(re.findall(r"(?s)```(\w+)\n(.*?)```", MANUAL.read_text(encoding="utf-8")))
    (tmp_path / "diary.html").write_text(blocks["html"])
    exec(blocks["python"], plugin := {"__file__": str(tmp_path / "diary.py")})
    offer(monkeypatch, plugin["memoryguard_pages"]())
    assert "No entries yet" in client.get("diary").text
    text = client.post("diary", "add", body="The launch went well.").text
    assert all(part in text for part in ("Noted.", "Undo", "The launch went well."))


def test_other_plugins_add_pages_and_cannot_break_the_rest(client, user, tmp_path, monkeypatch):
    def refuse(context, form):
        raise MemoryGuardError("invalid_argument", "Not today.")

    template = tmp_path / "diary.txt"
    template.write_text('{{ said }}{% call ui.form("refuse") %}{{ form.body }}{% endcall %}')
    offered = [
        SimpleNamespace(name="plain", title="Plain", template=template, view=lambda *_: {"said": MARKUP}),
        Page(
            "diary", "Diary", template, lambda *_: {"said": ""}, {"refuse": refuse, "say": lambda *_: "Said."}
        ),
        Page("faulty", "Faulty", template, lambda *_: 1 / 0),
        Page("memory", "Impostor", template, lambda *_: {}),
        "no page",
    ]
    offer(monkeypatch, offered)
    assert "&lt;img src=x" in client.get("plain").text
    assert "Said." in client.post("diary", "say").text
    assert "Said." not in client.get("diary").text
    refused = client.post("diary", "refuse", body="Dear diary")
    assert refused.status == 400 and "Not today." in refused.text and "Dear diary" in refused.text
    assert client.get("faulty").status == 500
    assert "ZeroDivisionError" in (data() / "errors.log").read_text()
    with user.context() as context:
        context.settings.set(DISABLED, ["history", "usage", "knowledge", "codegraph", "audit"])
    assert "plugin may be switched off" in client.get("history").text
    overview = client.get("overview")
    assert overview.status == 200 and "Diary" in overview.text and "Impostor" not in overview.text


@pytest.mark.parametrize("command", [[MEMORYGUARD, "gui"], [MEMORYGUARD + "-gui", "--workspace", "../site"]])
def test_the_commands_print_an_address_and_ignore_the_working_directory(agent, scratch_home, command):
    agent.write("Builds use Bazel.")
    Actor("codex", repository(scratch_home / "site")).write("We ship on Fridays.")
    with subprocess.Popen([*command, "--no-open"], stdout=subprocess.PIPE, text=True) as process:
        try:
            text = Client(process.stdout.readline().strip()).get("memory").text
        finally:
            process.terminate()
    assert ("Bazel" in text, "Fridays" in text) == ("--workspace" not in command, True)


def test_bad_launches_say_what_to_do(user, scratch_home):
    assert run("gui", "nowhere").returncode == 2
    assert "is not a project" in run("gui", scratch_home).stderr
    hidden = "import sys; sys.modules['webview'] = None; from memoryguard_hooks.__main__ import main; main()"
    result = subprocess.run([sys.executable, "-c", hidden, "desktop"], capture_output=True, text=True)
    assert result.returncode == 1 and 'pip install ".[desktop]"' in result.stderr


def test_a_diff_holds_both_texts_exactly():
    rng, words = random.Random(1), ["port", " ", "\n", "8080", "数据", "库", "<b>", "é", "."]
    for size in [*range(40), 900]:
        old, new = ("".join(rng.choices(words, k=size)) for _ in range(2))
        parts = diff(old, new)
        assert ["".join(text for mark, text in parts if mark != out) for out in ("ins", "del")] == [old, new]
    assert diff("port 80 now", "port 90 now") == [
        ("same", "port "),
        ("del", "80"),
        ("ins", "90"),
        ("same", " now"),
    ]


def test_boxes_never_overlap_and_bars_stay_in_scale():
    rng = random.Random(2)
    for _ in range(30):
        columns = [
            (
                "",
                [
                    Node(f"{c}/{n}", "語W" * n, rng.choice(["", "x"]), "", {})
                    for n in range(rng.randrange(20))
                ],
                200,
            )
            for c in range(4)
        ]
        ids = [node.id for _, nodes, _ in columns for node in nodes]
        drawing = draw(columns, [(*rng.choices(ids, k=2), "", True) for _ in ids])
        assert all(
            box.x + box.width < drawing.width and box.y + box.height < drawing.height for box in drawing.boxes
        )
        assert all(a.x + a.width < b.x or a.y + a.height < b.y for a, b in combinations(drawing.boxes, 2))
        most = 10 ** rng.randrange(10)
        drawn = chart(
            {date(2026, 1, day): {name: rng.randint(-most, most) for name in "ab"} for day in range(1, 9)}
        )
        assert all(bar.y >= 0 and bar.y + bar.height < drawn.height for bar in drawn.bars)
        tallest = max(drawn.bars, key=lambda bar: abs(bar.value))
        assert all(abs(b.height - abs(b.value / tallest.value) * tallest.height) < 0.2 for b in drawn.bars)
