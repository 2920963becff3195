"""Setting a host up, and mending it, from the console."""

from browser import client  # noqa: F401

# ruff: noqa: F811


def test_the_page_shows_a_damaged_entry_and_mends_it(client, claude):
    right = claude.hooks_file.read_text()
    claude.hooks_file.write_text(right.replace("set -- guard", "set -- gaurd"))
    assert "missing or out of date" in client.get("agents").text
    client.post("agents", "repair", provider="claude")
    assert claude.hooks_file.read_text() == right
    assert "missing or out of date" not in client.get("agents").text

    claude.hooks_file.write_text("{,")
    assert "settings.json, line 1" in client.post("agents", "repair", provider="claude").text
    assert claude.hooks_file.read_text() == "{,"
