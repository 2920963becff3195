"""The console's pages for statutes and tickets, in real Chromium."""

import pytest
from browser import browser, console, press  # noqa: F401
from law_support import statute
from ticket_support import StandIn

from support import Actor

# ruff: noqa: F811 - the fixtures above


@pytest.fixture
def user(project):
    return Actor()


def test_a_statute_is_added_found_read_and_removed(console, user, tmp_path):
    (file := tmp_path / "law.xml").write_text(statute("&lt;img src=x&gt;記憶の保護"), encoding="utf-8")
    page = console("law")
    page.get_by_label("Path").fill(str(file))
    press(page, "Add")
    page.get_by_label("Words or a citation").fill("記憶の保護")
    press(page, "Search")
    page.get_by_role("link", name="試験法 第一条", exact=True).click()
    page.get_by_label("Article, such as 1-2").wait_for()
    assert "<img src=x>記憶の保護" in page.inner_text(".text")
    page.get_by_role("link", name="試験法").click()
    page.get_by_role("link", name="別表第一").click()
    page.get_by_text("二千円").wait_for()
    console("law").get_by_text("Remove…").click()
    press(page, "Remove")
    page.get_by_text("No statutes yet").wait_for()


def test_tickets_are_allowed_and_removed(console, user, tmp_path):
    StandIn(tmp_path)
    page = console("tickets")
    page.get_by_label("Repositories or keys").fill("acme/typo")
    press(page, "Allow")
    assert "Nothing was allowed" in page.get_by_role("alert").inner_text()
    page.get_by_label("Repositories or keys").fill("acme/shop, acme/payroll")
    press(page, "Allow")
    press(page.get_by_role("listitem").filter(has_text="acme/payroll through"), "Remove")
    page.get_by_text("Removed acme/payroll.").wait_for()
    assert user.tickets_connections()["items"][0]["projects"] == ["acme/shop"]
