"""The console as a person uses it, in Chromium."""

from browser import browser, console  # noqa: F401
from playwright.sync_api import expect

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
