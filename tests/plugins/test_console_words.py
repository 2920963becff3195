"""What the console says is true, and in a person's words."""

import html
import re

import pytest
from browser import client, transcript  # noqa: F401

from memoryguard_hooks import MemoryGuardError
from support import Actor, Host, repository, token

# ruff: noqa: F811


def said(answer, within="main"):
    """The text of a page, or of its alert or status."""
    part = re.search(r"(?s)<main.*" if within == "main" else rf'(?s)role="{within}">.*?</div>', answer.text)
    return " ".join(html.unescape(re.sub(r"<[^>]*>|^[^>]*>", " ", part[0] if part else "")).split())


@pytest.mark.slow
def test_no_error_speaks_to_an_agent_or_a_command_line(client, agent, user):
    memory_id = agent.write("Builds use Bazel.")["memory_id"]
    names = "id body text title scope target keep relation path ids mode group agent session decision_id kind"
    names += " task_id grant_id client_id project_ref status provider source operation_id"
    with user.context() as context:
        pages = context.plugins.collect("memoryguard_pages", object, context=context)
    complaints = set()
    for page in pages:
        own = getattr(page, "actions", ())
        for value in ("", "gone", "x" * 9000):
            fields = dict.fromkeys(names.split(), value)
            for action in {*own, "undo", "cancel_task"} - {"check", "import", "authorize", "run"}:
                if page.name == "overview" or action in own:
                    answer = client.post(page.name, action, {"id": memory_id}, **fields)
                    complaints.add(said(answer, "alert"))
            if (answer := client.get(page.name, id=value[:2000], session=value[:2000])).status != 200:
                complaints.add(said(answer))
    assert len(complaints) > 15
    assert not [each for each in complaints if re.search(r"[a-z]_[a-z]|\$\.|Expected|memoryguard | --", each)]


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("No book has that id. See knowledge_list (`memoryguard knowledge list`).", "No book has that id."),
        ("It exists. Choose another name, or pass --force.", "It exists."),
        ("It is damaged. Run `memoryguard doctor`.", "It is damaged. Run the health check ."),
        ("It is gone. Run `memoryguard doctor --restore`.", "It is gone. Run memoryguard doctor --restore ."),
        (
            "No file. Try /srv/memory_list/a.md.",
            "No file. Try /srv/memory_list/a.md.",
        ),
    ],
)
def test_advice_becomes_a_link_or_goes_unless_only_a_command_can_help(client, monkeypatch, message, shown):
    def refuse(*_, **__):
        raise MemoryGuardError("invalid_argument", message)

    monkeypatch.setattr("memoryguard_hooks.plugins.console.fields.Fields.full_path", refuse)
    assert said(client.post("agents", "add_source"), "alert") == shown


def test_a_memory_is_found_by_its_id_wherever_it_is(client, agent, scratch_home):
    agent.write("Builds use Bazel.")
    other = Actor("codex", repository(scratch_home / "site"))
    other.memory_delete(memory_id=(memory_id := other.write("We ship on Fridays.")["memory_id"]))
    for typed in (memory_id, f" [{memory_id}] "):
        text = said(client.get("memory", q=typed))
        assert "Fridays" in text and "Bazel" not in text


def test_the_past_is_told_as_it_was(client, agent, user):
    memory_id = agent.write("Builds use Bazel.")["memory_id"]
    Actor("codex").memory_update(memory_id=memory_id, body="Builds use Buck.")
    assert "Builds use Bazel." in said(client.get("overview"))
    assert "Builds use Buck. Codex (edited)" in said(client.get("memory"))
    for body in ("We ship on Fridays.", "Payments retry three times.", "The site is built with Hugo."):
        Actor("codex", session="s2").write(body)
    user.decision_undo(session_id="s2")
    newest = said(client.get("overview/decisions", id=user.decision_list()["items"][0]["decision_id"]))
    assert "3 " in newest and newest.count("Undoes") == 1


def test_a_stored_undo_that_lists_every_id_is_told_once(client, agent, user):
    ids = [agent.write(body)["decision_id"] for body in ("Builds use Bazel.", "We ship on Fridays.")]
    user.decision_undo(session_id="s1")
    with user.context() as context:
        context.db.run(
            "UPDATE decisions SET reason = ? WHERE outcome = 'undone'", (f"Undoes {', '.join(ids)}.",)
        )
    assert "Undoes 2 decisions of one conversation." in said(client.get("overview"))


def test_the_menu_lists_a_project_that_only_had_a_session(client, scratch_home):
    Host("claude", cwd=repository(scratch_home / "bakery")).start()
    assert "bakery" in client.get("overview").text.partition("<main")[0]


def test_risks_opens_on_what_needs_attention(client, agent):
    assert "No conflicts" in said(client.get("risks"))
    agent.write("I prefer tabs.", write_policy="propose_only")
    assert "I prefer tabs." in said(client.get("risks"))
    agent.write(f"The bot signs in with {token()}")
    assert "The bot signs in" in said(client.get("risks"))


def test_ending_an_exception_says_who_gains_the_rule(client, user):
    rule = {"memory_id": user.rule("Never push to main.")["memory_id"]}
    first, second = (
        user.rule_exception_create(**rule, target={"target_type": kind, "target_id": "codex"})["exception_id"]
        for kind in ("agent", "provider")
    )
    assert "Nobody gains anything" in said(client.post("rules", "revoke", id=first), "status")
    assert "Gained Never push to main. Rule Codex In shop" in said(client.post("rules", "revoke", id=second))


def test_one_projects_pages_hold_no_text_of_another(client, agent, user, scratch_home):
    other = Actor("codex", repository(scratch_home / "site"))
    wide = user.write("The retry limit is 3.", scope="user")["memory_id"]
    other.write("The retry limit is 9.")
    ids = [agent.write("Builds use Bazel.")["memory_id"], other.write("We ship on Fridays.")["memory_id"]]
    user.memory_merge(memory_ids=ids, keep=ids[0])
    for name, query in (("overview", {}), ("memory/graph", {}), ("memory/graph", {"id": wide})):
        assert not re.search("Fridays|is 9", said(client.get(name, **query))), name


def test_a_cursor_subagent_is_shown_no_rules(client, user):
    user.provider_install(providers=["cursor"])
    user.rule("Never push to main.")
    assert "No rule reaches it" not in said(client.get("rules", agent="cursor"))
    assert "No rule reaches it" in said(client.get("rules", agent="cursor", role="subagent"))


def test_extraction_saves_in_the_sources_group_and_project_and_says_so(client, user, project, scratch_home):
    user.binding_create(agent_instance_id="claude", share_group_id="work")
    transcript(project, "We decided to keep one replica per region.", "Noted.")
    user.history_import()
    place = {"session": user.history_list_sessions()["items"][0]["session_id"], "project": ""}
    preview = client.get("history/conversation", **place, extract="yes")
    assert "In shop In every project for the group work" in said(preview)
    ids = re.findall(r'name="ids" value="(\w+)"', preview.text)
    saved = client.post("history/conversation", "accept", place, **place, ids=ids, scope="project")
    assert "In shop, for the group work." in said(saved, "status")
    assert Actor("claude").bodies() == ["We decided to keep one replica per region."]
    assert Actor("codex").bodies() == Actor("claude", scratch_home).bodies() == []


def test_adding_a_book_again_says_that_it_is_there(client, user, scratch_home):
    (notes := scratch_home / "notes").mkdir()
    user.knowledge_add(path=str(notes), scope="user")
    assert "already a book of every project" in client.finish(
        "library", "add", path=str(notes), scope="project"
    )


@pytest.mark.parametrize(
    ("older", "scope", "correction"),
    [
        ("The TTL is 60.", "user", "The TTL is 300."),
        ("The API listens on port 8080 and needs the VPN.", "project", "The API no longer needs the VPN."),
    ],
)
def test_what_a_deleted_correction_took_in_part_is_offered_back(client, user, older, scope, correction):
    old = user.write(older, scope=scope)["memory_id"]
    wrong = user.write(correction, scope="project", supersedes=old if scope == "user" else None)["memory_id"]
    page = client.post("memory/item", "delete", {"id": wrong}, id=wrong).text
    offer = page.partition("It had replaced")[2].partition("</form>")[0]
    fields = dict(re.findall(r'name="(\w+)" value="(.*?)"', offer))
    assert older not in [each["body"] for each in Actor("claude").context_bootstrap(task=older)["relevant"]]
    client.post("memory/item", query={"id": wrong}, **fields)
    assert [each["body"] for each in Actor("claude").context_bootstrap(task=older)["relevant"]] == [older]


def test_bringing_back_a_release_asks_first_and_shows_no_secret(client, agent, user):
    held = agent.write(f"The bot signs in with {(secret := token())}")["memory_id"]
    undone = user.decision_undo(decision_id=user.quarantine_release(memory_id=held)["decision_id"])
    asked = client.post("overview", "undo", decision_id=undone["decision_id"])
    assert "This releases a memory from quarantine." in said(asked) and secret not in asked.text
    assert agent.bodies() == []
