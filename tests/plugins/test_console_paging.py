"""Lists that are longer than a page, in Chromium."""

from browser import browser, console, press  # noqa: F401
from playwright.sync_api import expect
from recall_support import store

# ruff: noqa: F811


def to_the_end(page, rows, pager="More"):
    """The text of every row, by pressing Next for as long as there is one."""
    seen = page.locator(rows).all_inner_texts()
    following = page.get_by_role("navigation", name=pager, exact=True).get_by_role("link", name="Next")
    while following.count():
        with page.expect_navigation():
            following.click()
        seen += page.locator(rows).all_inner_texts()
    assert len(seen) == len(set(seen))
    return seen


def test_memories_keep_their_filters_to_the_last_page(console, agent):
    store(agent, [f"Database {n} is replicated." for n in range(35)], kind="procedure")
    store(agent, ["Database zero is a fact."])
    store(agent, ["Queues are not."], kind="procedure")
    page = console("memory?kind=procedure")
    page.get_by_role("searchbox").fill("datab")
    with page.expect_navigation():
        press(page, "Search")
    assert len(to_the_end(page, ".rows .subject")) == 35
    expect(page.get_by_role("searchbox")).to_have_value("datab")
    page = console("memory?kind=procedure&q=datab&offset=300")
    expect(page.locator(".pager")).to_contain_text("31–35 of 35")


def test_rules_and_habits_are_paged_apart(console, agent):
    store(agent, [f"Rule {n}." for n in range(22)], injection_policy="always")
    store(agent, [f"Habit {n}." for n in range(10)], kind="preference")
    page = console("rules?role=subagent")
    assert len(to_the_end(page, ".subject.text")) == 22
    assert len(to_the_end(page, "#habits .subject", "More habits")) == 10
    expect(page.get_by_label("Role")).to_have_value("subagent")
    with page.expect_navigation():
        press(page, "Show")
    expect(page.locator(".subject.text")).to_have_count(2)


def test_a_memorys_decisions_are_paged(console, user):
    memory_id = user.write("We use tabs.")["memory_id"]
    for priority in range(1, 12):
        user.memory_update(memory_id=memory_id, priority=priority)
    page = console(f"memory/item?id={memory_id}")
    page.get_by_role("navigation", name="More decisions").get_by_role("link", name="Next").click()
    expect(page.locator(".decision")).to_have_count(2)


def test_the_audit_leads_back_to_the_finding(console, agent, monkeypatch):
    monkeypatch.setattr("memoryguard_hooks.plugins.audit.pages.AT_ONCE", 40)
    store(agent, [f"Ask person{n}@shop.org about topic {n}." for n in range(58)])
    page = console("risks/audit")
    with page.expect_navigation():
        press(page, "Run the audit")
    assert sum("@" in row or "Ask" in row for row in to_the_end(page, ".rows > li")) >= 58
    last = page.locator(".rows > li").last.get_attribute("id")
    page.locator(f"#{last}").get_by_role("link", name="How to mend").click()
    page.get_by_role("link", name="Back to the audit").click()
    expect(page.locator(f"#{last}")).to_be_in_viewport()


def test_what_the_audit_did_not_cover_is_paged(console, user, project):
    user.write("We use tabs.")
    for n in range(105):
        (project / f"part{n}").mkdir()
        (project / f"part{n}" / "AGENTS.md").write_bytes(b"caf\xe9")
    page = console("risks/audit")
    with page.expect_navigation():
        press(page, "Run the audit")
    page.get_by_text("Not covered").click()
    assert sum("AGENTS.md" in row for row in to_the_end(page, "#places > p", "More places")) == 105
    page = console("risks/audit?places=30")
    with page.expect_navigation():
        page.get_by_role("link", name="Previous").last.click()
    expect(page.locator("#places")).to_be_visible()


def test_the_library_is_paged_and_a_hit_opens_at_the_hit(console, user, project):
    (project / "docs").mkdir()
    sections = (f"## Part {n}\n\nZanzibar holds item{n}.\n" for n in range(45))
    (project / "docs" / "a.md").write_text("\n".join(sections))
    for n in range(52):
        (project / "docs" / f"bad{n}.md").write_bytes(b"caf\xe9")
    book_id = user.knowledge_add(path=str(project / "docs"))["book_id"]
    for n in range(42):
        (project / f"book{n}").mkdir()
        added = user.knowledge_add(path=str(project / f"book{n}"), ingest="later")
        if n % 2:
            user.knowledge_remove(book_id=added["book_id"])
    page = console("library?q=zanzi")
    assert len(to_the_end(page, "#books .subject", "More books")) == 22
    assert len(to_the_end(page, "#trash li", "More trash")) == 21
    assert len(to_the_end(page, ".subject[href*=passage]")) == 45
    page.get_by_role("link", name="Previous").first.click()
    page.get_by_role("link", name="Part 38", exact=True).click()
    expect(page.locator("#hit")).to_contain_text("item38.")
    expect(page.locator("#hit")).to_be_in_viewport()
    page.get_by_role("link", name="Next").click()
    expect(page.locator(".pager")).to_contain_text("41–45 of 45")
    page = console(f"library/book?id={book_id}")
    assert len(to_the_end(page, "#problems li", "More problems")) == 52
    assert len(to_the_end(page, ".rows .subject")) == 53
