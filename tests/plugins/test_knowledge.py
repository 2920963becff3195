import json
import os
import random
import shutil
import subprocess
import time
import unicodedata
from contextlib import closing

import pytest

from memoryguard_hooks import MemoryGuardError
from memoryguard_hooks.plugins.knowledge import ingest, keeping
from memoryguard_hooks.storage.database import Database
from support import MEMORYGUARD, Actor, cli, data, fails, files_holding, refused, repository, run, token

FILES = {
    "ops/Deploy.md": "---\naliases: [Shipping]\n---\n# Deploy\n\nSee [[café]] and [[Nowhere]].\n\n"
    "## Canary releases\n\nSend a tenth of the traffic to zanzibar first.\n\n"
    "## Rules\n\n- We never deploy on Fridays.\n- Always tag a release first.\n",
    unicodedata.normalize(
        "NFD", "Café.md"
    ): "The espresso machine needs descaling. [[shipping]] ![](a.png)\n",
    "notes.txt": "数据库每天备份。\n",
    "a.png": "",
}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


@pytest.fixture
def user(project):
    """No host is installed, which is slow, unless a test asks for one."""
    operator = Actor()
    operator.binding_create(agent_instance_id="claude")
    return operator


@pytest.fixture
def folder(scratch_home):
    return write(scratch_home / "handbook", FILES)


@pytest.fixture
def book(user, folder):
    return user.knowledge_add(path=str(folder))["book_id"]


def found(actor, query):
    return [os.path.basename(hit["path"]) for hit in actor.knowledge_search(query=query)]


def reingest(actor):
    (book,) = actor.knowledge_reingest()["books"]
    return {name: count for name, count in book["counts"].items() if count}, book["problems"]


def by_title(actor):
    return {each["title"]: each for each in actor.knowledge_documents()["items"]}


def test_search_cites_and_reading_goes_on(agent, book, folder):
    (hit,) = agent.knowledge_search(query="canary traffic")
    assert (hit["book"], hit["path"], hit["line"]) == ("handbook", str(folder / "ops/Deploy.md"), 10)
    assert (hit["chapter"], hit["section"]) == ("Canary releases", "Deploy > Canary releases")
    following = agent.knowledge_read(chunk_id=agent.knowledge_read(chunk_id=hit["chunk_id"])["next"])
    assert ("Fridays" in following["text"], following["next"]) == (True, None)
    page = agent.knowledge_read(document_id=hit["document_id"], limit=1, offset=1)
    assert (page["items"][0]["text"], page["total"], page["next_offset"]) == (hit["text"], 3, 2)
    assert (found(agent, "备份"), found(agent, '" OR * NEAR(')) == (["notes.txt"], [])
    assert fails(agent.knowledge_read) == "invalid_argument"


def test_reading_makes_no_library(agent):
    assert agent.knowledge_search(query="a") == agent.knowledge_graph()["nodes"] == []
    assert agent.knowledge_documents()["total"] == agent.knowledge_list()["total"] == 0
    assert agent.knowledge_candidates()["items"] == agent.context_bootstrap(task="canary")["knowledge"] == []
    assert fails(agent.knowledge_read, chunk_id="k") == "chunk_not_found"
    assert not (data() / "knowledge.db").exists()


def test_another_project_sees_only_the_books_of_every_project(user, book, folder, scratch_home):
    (hit,) = user.knowledge_search(query="zanzibar")
    stranger = Actor("claude", repository(scratch_home / "other"))
    assert stranger.knowledge_search(query="zanzibar", all_projects=True) == []
    assert (
        stranger.knowledge_list(all_projects=True)["items"] == stranger.knowledge_documents()["items"] == []
    )
    assert stranger.context_bootstrap(task="canary releases")["knowledge"] == []
    assert stranger.knowledge_reingest(all_projects=True) == {"books": []}
    for name in ("book", "documents", "graph", "candidates", "reingest", "rebuild_smart"):
        assert fails(getattr(stranger, f"knowledge_{name}"), book_id=book) == "book_not_found"
    for name in ("read", "graph", "candidates"):
        assert (
            fails(getattr(stranger, f"knowledge_{name}"), document_id=hit["document_id"])
            == "document_not_found"
        )
    assert fails(stranger.knowledge_read, chunk_id=hit["chunk_id"]) == "chunk_not_found"
    assert user.knowledge_add(path=str(folder), scope="user")["book_id"] == book
    assert found(stranger, "zanzibar") == ["Deploy.md"]


def test_a_book_follows_a_linked_project_and_its_undo(user, agent, book, folder, scratch_home):
    other = Actor(cwd=repository(scratch_home / "other"))
    other.write("Builds use Bazel.")
    link = user.project_link(project="other")
    assert found(agent, "zanzibar") == found(other, "zanzibar") == ["Deploy.md"]
    user.decision_undo(decision_id=link["decision_id"])
    assert (found(agent, "zanzibar"), found(other, "zanzibar")) == (["Deploy.md"], [])
    user.project_link(project="other")
    assert user.knowledge_add(path=str(folder))["book_id"] == book
    assert found(other, "zanzibar") == ["Deploy.md"]


def test_a_book_that_was_added_after_a_split_follows_its_undo(user, agent, folder):
    user.write("Builds use Bazel.")
    split = user.project_split()
    user.knowledge_add(path=str(folder))
    undone = user.decision_undo(decision_id=split["decision_id"])
    assert found(agent, "zanzibar") == ["Deploy.md"]
    user.decision_undo(decision_id=undone["decision_id"])
    assert found(agent, "zanzibar") == ["Deploy.md"]


def test_links_and_the_graph(agent, book, folder):
    deploy, cafe = by_title(agent)["Deploy"], by_title(agent)["Café"]
    assert (deploy["broken_links"], cafe["broken_links"]) == (["Nowhere"], [])
    assert (deploy["has_metadata"], cafe["has_metadata"]) == (True, False)
    graph = agent.knowledge_graph(document_id=deploy["document_id"])
    names = {node["id"]: f"{node['kind']} {node['label']}" for node in graph["nodes"]}
    assert {f"{names[e['source']]} {e['kind']} {names[e['target']]}" for e in graph["edges"]} == {
        "book handbook contains document Deploy",
        "book handbook contains document Café",
        "document Deploy contains section Deploy",
        "section Deploy contains section Canary releases",
        "section Deploy contains section Rules",
        "document Deploy links document Café",
        "document Café links document Deploy",
    }
    page = agent.knowledge_graph(limit=2)
    assert ([node["label"] for node in page["nodes"]], page["next_offset"]) == (
        ["handbook", "Café", "Deploy"],
        2,
    )
    write(folder, {"new/nowhere.md": "Here."})
    (folder / "a.png").unlink()
    reingest(agent)
    assert [by_title(agent)[name]["broken_links"] for name in ("Deploy", "Café")] == [[], ["a.png"]]


def test_a_label_or_a_page_of_the_built_site_is_no_broken_link(user, project):
    links = "# From\n[a](the-modes) [b](../api/tools) [c](notes/1.2) [d](gone.md)"
    write(project, {"from.md": links, "to.md": "(the-modes)=\n# To", "b.rst": "See :doc:`usage/index`."})
    user.knowledge_add(path=".")
    listed = by_title(user)
    assert [listed[name]["broken_links"] for name in ("From", "b")] == [["gone.md"], []]
    ends = [edge["target"] for edge in user.knowledge_graph()["edges"] if edge["kind"] == "links"]
    assert ends == [listed["To"]["document_id"]]


def test_a_folder_in_two_books_is_pointed_to_once(user, book, folder):
    user.knowledge_add(path=str(folder / "ops"))
    assert len(user.context_bootstrap(task="set up a canary release")["knowledge"]) == 1


def test_only_changed_files_are_touched(agent, folder, user, monkeypatch):
    monkeypatch.setattr("memoryguard_hooks.system.home.TICK_SECONDS", -1)
    user.knowledge_add(path=str(folder))
    (before,), read, real = agent.knowledge_search(query="zanzibar"), [], ingest._read
    monkeypatch.setattr(ingest, "_read", lambda *arguments: read.append(arguments[2]) or real(*arguments))
    assert (reingest(agent), read) == (({"unchanged": 3}, []), [])
    write(folder, {"ops/Deploy.md": FILES["ops/Deploy.md"].replace("See", "Look.\nSee"), "b.md": "Quokka."})
    (folder / "notes.txt").unlink()
    assert reingest(agent)[0] == {"added": 1, "changed": 1, "unchanged": 1, "removed": 1}
    assert sorted(read) == ["b.md", "ops/Deploy.md"]
    assert agent.knowledge_read(chunk_id=before["chunk_id"])["line"] == before["line"] + 1
    assert (found(agent, "quokka"), found(agent, "备份")) == (["b.md"], [])


@pytest.mark.parametrize("trouble", ["gone", "empty", "folder", "file", "bytes", "large", "unmounted"])
def test_a_failed_scan_names_its_cause_and_removes_nothing(user, folder, monkeypatch, trouble):
    monkeypatch.setattr(os.path, "ismount", lambda path: path.endswith("ops"))
    user.knowledge_add(path=str(folder))
    deploy, scandir = folder / "ops/Deploy.md", os.scandir

    def denied(real, ending):  # Permissions do not stop root, as whom tests may run.
        def call(path, *arguments):
            if str(path).endswith(ending):
                raise PermissionError(13, "Permission denied")
            return real(path, *arguments)

        return call

    with monkeypatch.context() as patch:
        if trouble in ("gone", "empty", "unmounted"):
            shutil.rmtree(place := folder / "ops" if trouble == "unmounted" else folder)
            if trouble != "gone":
                place.mkdir()
        elif trouble == "folder":
            patch.setattr(os, "scandir", denied(scandir, "ops"))
        elif trouble == "file":
            patch.setattr(ingest, "open", denied(open, "Deploy.md"), raising=False)
        else:
            deploy.write_bytes(b"\xff\xfe" if trouble == "bytes" else b"a" * (ingest.MAX_BYTES + 1))
        for _ in range(2):
            counts, (problem,) = reingest(user)
            assert ("removed" in counts, deploy.is_relative_to(problem["path"])) == (False, True)
            assert found(user, "zanzibar") == ["Deploy.md"]
    write(folder, FILES)
    assert reingest(user) == ({"unchanged": 3}, [])


def test_what_a_book_leaves_out(user, folder, scratch_home):
    hidden = dict.fromkeys([".git/a.md", "node_modules/a.md", "out/a.md", "ops/draft.md"], "Quokka.")
    write(
        folder, hidden | {".gitignore": "out/\n!\n", "ops/.gitignore": "draft*", "../private.md": "Quokka."}
    )
    (folder / "outside.md").symlink_to(scratch_home / "private.md")
    (folder / "inside.md").symlink_to(folder / "notes.txt")
    (folder / "ops/loop").symlink_to(folder)
    os.mkfifo(folder / "pipe.md")
    (folder / os.fsdecode(b"caf\xe9.md")).write_text("Quokka.")
    book = user.knowledge_add(path=str(folder))
    assert [os.path.basename(each["path"]) for each in book["problems"]] == ["caf?.md", "outside.md"]
    assert (book["documents"], found(user, "quokka")) == (3, [])


def test_any_history_of_edits_ends_like_a_fresh_reading(user, scratch_home):
    rng, words = random.Random(1), ["alpha", "beta", "gamma", "delta"]
    folder = write(scratch_home / "edited", {"stay.md": "[[alpha]] [b](beta.md)"})
    book = user.knowledge_add(path=str(folder))["book_id"]

    def state():
        listed = [
            user.knowledge_read(document_id=each["document_id"])
            for each in user.knowledge_documents()["items"]
        ]
        chunks = [
            (d["path"], d["broken_links"], [(c["line"], c["text"]) for c in d["items"]]) for d in listed
        ]
        return chunks, [
            sorted(hit["text"] for hit in user.knowledge_search(query=w, limit=100)) for w in words
        ]

    for _ in range(25):
        parts = [f"# {rng.choice(words)}\n[[{rng.choice(words)}]]" for _ in range(rng.randrange(5))]
        (file := folder / f"{rng.choice(words)}.md").write_text("\n".join(parts))
        if rng.random() < 0.2:
            file.unlink()
        reingest(user)
    edited = state()
    user.knowledge_remove(book_id=book)
    user.knowledge_purge_deleted()
    user.knowledge_add(path=str(folder))
    assert state() == edited


def test_a_cancelled_ingest_keeps_its_work(user, folder):
    def cancel(done, total):
        raise MemoryGuardError("cancelled", "")

    with user.context() as context, pytest.raises(MemoryGuardError):
        context.progress = cancel
        context.call("knowledge_add", path=str(folder))
    assert reingest(user)[0] == {"added": 2, "unchanged": 1}


def test_an_agents_long_ingest_goes_to_a_task(agent, book, folder, monkeypatch):
    monkeypatch.setattr(keeping, "_AGENT_BYTES", 0)
    write(folder, {"b.md": "Quokka."})
    task = agent.knowledge_reingest(idempotency_key="k")["books"][0]["task"]
    while task["status"] in ("queued", "running"):
        time.sleep(0.05)
        task = agent.task_status(task_id=task["task_id"])
    assert (task["result"]["added"], found(agent, "quokka")) == (1, ["b.md"])


def test_rebuild_mends_only_what_is_out_of_date(agent, book, monkeypatch):
    with closing(Database(str(data() / "knowledge.db"), None)) as db:
        db.run("DELETE FROM chunk_index_entries WHERE number IN (SELECT rowid FROM chunk_index('zanzibar'))")
    assert found(agent, "zanzibar") == []
    assert [agent.knowledge_rebuild_smart()["books"][0]["reindexed"] for _ in range(2)] == [1, 0]
    assert found(agent, "zanzibar") == ["Deploy.md"]
    monkeypatch.setattr(ingest, "READER", ingest.READER + 1)
    assert agent.knowledge_rebuild_smart()["books"][0]["counts"]["changed"] == 3


def test_trash_restore_and_purge(user, agent, book, folder):
    write(folder, {"key.md": f"Use {(secret := token())}."})
    reingest(user)
    assert (by_title(agent)["key"]["masked"], files_holding(secret)) == (["GitHub token"], [])
    assert fails(user.knowledge_purge_deleted, book_id=book) == "book_not_found"
    user.knowledge_remove(book_id=book)
    assert found(agent, "zanzibar") == agent.knowledge_list(trash=True)["items"] == []
    user.knowledge_restore(book_id=book)
    assert found(agent, "zanzibar") == ["Deploy.md"]
    user.storage_compact(apply=True)
    user.knowledge_remove(book_id=book)
    assert [each["book_id"] for each in user.knowledge_purge_deleted()["purged"]] == [book]
    assert (files_holding("zanzibar"), (folder / "ops/Deploy.md").exists()) == ([], True)


def test_candidates_are_previewed_with_evidence(user, agent, book, folder):
    fridays, tag = agent.knowledge_candidates()["items"]
    assert (fridays["body"], agent.bodies()) == ("Rules: We never deploy on Fridays.", [])
    assert (fridays["evidence"]["path"], fridays["evidence"]["line"]) == (str(folder / "ops/Deploy.md"), 14)
    agent.knowledge_candidate_review(candidate_ids=[tag["candidate_id"]], decision="reject")
    review = agent.knowledge_candidate_review(candidate_ids=[fridays["candidate_id"]], decision="accept")
    memory = agent.memory_read(memory_id=review["accepted"][0]["memory_id"])
    assert (agent.bodies(), memory["metadata"]["evidence"]) == ([fridays["body"]], fridays["evidence"])
    assert agent.knowledge_candidates() == {"items": [], "next_offset": None}
    user.binding_create(agent_instance_id="codex", share_group_id="other")
    assert len(Actor("codex").knowledge_candidates()["items"]) == 2


def test_candidates_come_in_pages_and_keep_a_headings_order(user, project):
    write(project, {f"{word}.md": f"# Never\n- touch the {word} tables" for word in ("audit", "ledger")})
    user.knowledge_add(path=".")
    first = user.knowledge_candidates(limit=1)
    bodies = [
        each["body"]
        for page in (first, user.knowledge_candidates(offset=first["next_offset"]))
        for each in page["items"]
    ]
    assert bodies == ["Never: touch the audit tables", "Never: touch the ledger tables"]


def test_a_bootstrap_gets_pointers_only_when_they_fit(agent, book):
    (pointer,) = agent.context_bootstrap(task="set up a canary release for the API")["knowledge"]
    assert (pointer["section"], pointer["line"], "text" in pointer) == ("Deploy > Canary releases", 10, False)
    for task in ("thanks, go on", "rename the traffic counter in the billing parser", ""):
        assert agent.context_bootstrap(task=task)["knowledge"] == []


def test_a_prompt_is_pointed_to_a_place_once(user, claude, book, folder):
    user.provider_install(providers=["claude"])
    assert f"{folder}/ops/Deploy.md:10: Deploy > Canary" in claude.prompt("do a canary release").context
    assert claude.prompt("another canary release").context == ""
    cli("config", "set", "knowledge.pointers", "false")
    assert claude.prompt("descale the espresso machine").context == ""


def test_the_commands(user, folder):
    (folder / "bad.md").write_bytes(b"\xff")
    assert f"Not read: {folder}/bad.md: It is not UTF-8" in run("knowledge", "add", folder).stdout
    assert f"{folder}/ops/Deploy.md:10" in run("knowledge", "search", "canary", "--book", "handbook").stdout
    deploy = by_title(user)["Deploy"]["document_id"]
    assert "  -> Café" in run("knowledge", "graph", deploy).stdout
    assert "zanzibar" in run("knowledge", "read", deploy).stdout
    assert refused("knowledge", "add", folder / "notes.txt")["code"] == "invalid_argument"
    shutil.rmtree(folder)
    assert run("knowledge", "rebuild").returncode == 1
    assert cli("knowledge", "remove", folder)["documents"] == 4
    assert cli("knowledge", "restore", "handbook")["deleted_at"] is None


def test_watch_follows_a_book(user, book, folder):
    with subprocess.Popen([MEMORYGUARD, "watch", "--json"], stdout=subprocess.PIPE) as process:
        try:
            reports = (json.loads(line)["data"] for line in process.stdout)
            assert (next(reports), next(reports)["unchanged"]) == ({"watching": [str(folder)]}, 3)
            os.replace(write(folder.parent, {"b.md": "Quokka."}) / "b.md", folder / "b.md")
            assert (next(reports)["added"], found(user, "quokka")) == (1, ["b.md"])
        finally:
            process.terminate()
