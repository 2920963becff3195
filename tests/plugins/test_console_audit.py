"""The findings that a running console keeps, and erasures that it did not make."""

from browser import client  # noqa: F401

from support import run, token

# ruff: noqa: F811


def test_a_purge_in_a_terminal_drops_the_kept_findings(client, agent):
    memory_id = agent.write("Ask Zanzibar at zanzibar@shop.org about builds.")["memory_id"]
    assert "Ask Zanzibar" in client.post("risks/audit", "run").text
    run("memory", "purge", memory_id, "--yes")
    page = client.get("risks/audit").text
    assert "Run the audit" in page and "Zanzibar" not in page


def test_erasing_a_book_drops_the_kept_findings(client, user, tmp_path):
    (folder := tmp_path / "book").mkdir()
    (folder / "keys.md").write_text(f"# Keys\n\nZanzibar logs in with {token()}")
    book_id = user.knowledge_add(path=str(folder))["book_id"]
    assert "Zanzibar" in client.post("risks/audit", "run").text
    user.knowledge_remove(book_id=book_id)
    assert "Zanzibar" in client.get("risks/audit").text
    user.knowledge_purge_deleted()
    page = client.get("risks/audit").text
    assert "Run the audit" in page and "Zanzibar" not in page
