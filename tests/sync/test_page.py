"""Sync's page, in the real browser."""

from browser import browser, console  # noqa: F401
from machines import Clone
from playwright.sync_api import expect

from support import git

# ruff: noqa: F811


def test_the_page_syncs_names_what_is_left_and_keeps_a_project_local(console, user, project, remote):
    expect(console("sync").get_by_text("Sync is off")).to_be_visible()
    git(project, "remote", "add", "origin", "git@example.com:acme/shop.git")
    user.setting_set(name="sync.automatic", value=False)
    user.write("The staging database listens on port 6543.")
    user.sync_setup(url=str(remote))
    with Clone(remote) as folder:
        (folder / "memories/tabs.md").write_text("---\n---\nWe use tabs.\n")
        (folder / "memories/<b>bad.md").write_text("No front matter.\n")
    page = console("sync")
    page.get_by_role("button", name="Sync now").click()
    expect(page.get_by_text("Synced (added: 1).")).to_be_visible()
    expect(page.get_by_text("memories/<b>bad.md")).to_be_visible()
    page.get_by_role("button", name="Keep local").click()
    expect(page.get_by_text("Does not sync: it is kept local")).to_be_visible()
    page.get_by_role("link", name="See or undo it").click()
    expect(page.get_by_text("from another machine").first).to_be_visible()
    remote.rename(remote.with_name("away"))
    page = console("sync")
    page.get_by_role("button", name="Sync now").click()
    expect(page.get_by_text("Failing since")).to_be_visible()
