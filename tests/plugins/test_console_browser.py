"""The console as a person uses it, in Chromium."""

from browser import browser, console, press  # noqa: F401
from playwright.sync_api import expect

from support import Actor, files_holding, token

# ruff: noqa: F811


def test_undoing_a_supersede_brings_the_old_memory_back(console, agent):
    old = agent.write("The API listens on port 8080.")
    agent.write("The API listens on port 9090.", supersedes=old["memory_id"])
    page = console("overview")
    page.locator(".decision", has_text="Replaced").get_by_role("button", name="Undo").click()
    expect(page.get_by_role("status")).to_contain_text("Undone.")
    assert agent.bodies() == ["The API listens on port 8080."]
    page.get_by_role("status").get_by_role("button", name="Undo").click()
    expect(page.locator(".decision")).to_have_count(6)
    assert agent.bodies() == ["The API listens on port 9090."]


def test_resolving_a_conflict(console, agent):
    agent.write("The API listens on port 8080.")
    Actor("codex").write("The API listens on port 9090.")
    page = console("overview")
    page.get_by_role("link", name="1 conflict", exact=True).click()
    expect(page.locator(".well")).to_have_count(2)
    earlier, later = (side.bounding_box() for side in page.locator(".well").all())
    assert earlier["y"] == later["y"] and earlier["x"] < later["x"]
    press(page, "Keep the later")
    expect(page.get_by_text("No conflicts")).to_be_visible()
    assert agent.bodies() == ["The API listens on port 9090."]


def test_releasing_and_purging_from_quarantine(console, agent):
    sample, real = token(), token()
    agent.write(f"The manual's sample token is {sample}")
    agent.write(f"The bot signs in with {real}")
    page = console("risks/quarantine")
    assert sample not in page.content()
    card = page.locator(".card", has_text="sample token")
    press(card, "Reveal")
    expect(card).to_contain_text(sample)
    assert real not in page.content()
    press(card, "Release…")
    assert sample not in page.content()
    press(page.get_by_role("alertdialog"), "Release")
    expect(page.get_by_role("status")).to_contain_text("Released.")
    page.get_by_text("Purge…").click()
    press(page, "Purge")
    expect(page.get_by_text("Quarantine is empty")).to_be_visible()
    assert agent.bodies() == [f"The manual's sample token is {sample}"]
    assert files_holding(real) == []


def test_editing_a_rule_and_exempting_a_host(console, agent, user):
    user.rule("Never push to main.")
    page = console("rules")
    page.get_by_role("link", name="Edit").click()
    page.get_by_role("textbox").fill("Never push to main.\nOpen a <b>pull</b> request.")
    press(page, "Save")
    expect(page.locator("ins")).to_contain_text("Open a <b>pull</b> request.")
    assert agent.rules() == ["Never push to main.\nOpen a <b>pull</b> request."]
    page.get_by_role("link", name="Rules and habits").click()
    page.get_by_text("Audience…").click()
    page.get_by_label("Whom to exempt").select_option(label="Codex")
    press(page, "Exempt")
    expect(page.get_by_role("status")).to_be_visible()
    assert page.locator("#preview pre").text_content() == agent.rule_preview()["text"]
    page.get_by_label("Host").select_option(label="Codex")
    expect(page.locator("#preview")).to_contain_text("No rule reaches it")
    assert Actor("codex").rules() == []


def test_an_edit_of_a_stale_revision_is_refused_with_both_texts(console, agent):
    memory_id = agent.write("Payments retry three times.")["memory_id"]
    page = console(f"memory/item?id={memory_id}&edit=yes")
    page.get_by_role("textbox").fill("Payments retry four times.")
    agent.memory_update(memory_id=memory_id, body="Payments retry five times.")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("Nothing was saved")
    expect(page.locator(".large")).to_have_text("Payments retry five times.")
    expect(page.locator("[name=body]")).to_have_value("Payments retry four times.")
    assert agent.bodies() == ["Payments retry five times."]
    press(page, "Save over the newer text")
    press(page.locator("li", has_text="Version 1"), "Roll back")
    expect(page.locator(".large")).to_have_text("Payments retry three times.")


def test_building_and_walking_the_code_graph(console, project):
    (project / "cart.py").write_text("from pay import charge\n\ndef checkout():\n    charge()\n")
    (project / "pay.py").write_text("from bank import send\n\ndef charge():\n    send()\n")
    (project / "bank.py").write_text("def send(): pass\n")
    page = console("codegraph")
    press(page, "Allow and build")
    page.locator(".node", has_text="cart.py").click()  # The page follows the build, and then reloads itself.
    expect(page.locator(".node")).to_have_count(2)
    page.get_by_role("link", name="Show its symbols").click()
    for name, count in (("checkout", 2), ("charge", 3), ("send", 2)):
        page.locator(".node", has_text=name).press("Enter")
        expect(page.locator(".centre")).to_contain_text(name)
        expect(page.locator(".node")).to_have_count(count)
    width = page.locator(".centre").bounding_box()["width"]
    press(page, "Zoom in")
    assert page.locator(".centre").bounding_box()["width"] > width * 1.2


def test_the_code_graphs_lists_go_on_to_their_ends(console, user, project):
    names = [f"user_{number:02}" for number in range(45)]
    (project / "pay.py").write_text("def load(): ...")
    for name in names:
        (project / f"{name}.py").write_text(f"from pay import load\ndef {name}_buys(): load()")
        (project / f"{name}.min.js").touch()
    user.source_add(path=str(project))
    user.codegraph_build()
    page = console("codegraph")
    rows = page.locator("section .rows .grow")

    def paged(ending):
        expect(rows).to_have_text([name + ending for name in names[:40]])
        page.get_by_role("link", name="Next").click()
        expect(rows).to_have_text([name + ending for name in names[40:]])
        expect(page.get_by_role("link", name="Next")).to_have_count(0)

    page.get_by_role("link", name="45 skipped").click()
    paged(".min.js")
    page.get_by_role("searchbox").fill("_buys")
    press(page, "Find")
    paged("_buys")
    expect(page.get_by_role("searchbox")).to_have_value("_buys")
    page.get_by_role("link", name="user_44_buys").click()
    expect(page.locator(".centre")).to_contain_text("user_44_buys")
    page.locator(".node", has_text="load").click()
    paged("_buys")
    page.get_by_role("link", name="pay.py", exact=True).click()
    expect(page.locator(".centre")).to_contain_text("pay.py")
    assert "offset=40" not in page.url
    page = console("codegraph?at=pay.py")
    page.get_by_text("Imported by: 21 more").click()
    page.get_by_role("link", name="user_44.py").click()
    expect(page.locator(".centre")).to_contain_text("user_44.py")


def test_walking_the_neuron_graph_where_markup_stays_text(console, agent):
    markup = "</text><script>alert(1)</script> is on port"
    old = agent.write(f"{markup} 80.")
    agent.write(f"{markup} 90.", supersedes=old["memory_id"])
    Actor("codex", session="s2").write("Builds use Bazel.")
    page = console("memory/graph")
    page.locator(".node.agent", has_text="Claude Code").click()
    expect(page.locator(".centre")).to_contain_text("Claude Code")
    expect(page.locator(".node", has_text="Bazel")).to_have_count(0)
    page.locator(".node.superseded").click()
    page.get_by_role("link", name="Open this memory").click()
    expect(page.locator(".large")).to_have_text(f"{markup} 80.")


def test_every_page_fits_a_narrow_window_and_works_by_keyboard(console, agent, user):
    for port in (8080, 9090):
        agent.write(f"{'Unbroken' * 30} listens on port {port}.")
    user.rule("Never " + "x" * 200)
    page = console("memory")
    page.keyboard.press("Tab")
    expect(page.get_by_role("link", name="Skip to the page")).to_be_focused()
    page.keyboard.type("/nothing\n")
    expect(page.get_by_text("Nothing matches")).to_be_visible()
    light = page.evaluate(background := "getComputedStyle(document.body).backgroundColor")
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(background) != light
    page.set_viewport_size({"width": 360, "height": 700})
    for name in page.get_by_role("navigation", name="Pages").get_by_role("link").all_inner_texts():
        page.locator(".side nav a", has_text=name.split("\n")[0]).click()
        page.wait_for_load_state()
        assert page.evaluate("document.documentElement.scrollWidth") == 360, name
        assert all(text.bounding_box()["width"] > 200 for text in page.locator(".lede").all()), name
