from pathlib import Path

import pytest

from memoryguard_hooks.maintenance import daily
from support import Actor, data, files_holding, token


@pytest.mark.parametrize("how", ["purged", "deleted from its folder"])
def test_no_report_quotes_a_document_that_was_erased(user, tmp_path, how):
    (folder := tmp_path / "book").mkdir()
    (folder / "other.md").write_text("# Other\n\nNothing here.")
    (folder / "keys.md").write_text(f"# Keys\n\nZanzibar logs in with {token()}")
    book_id = user.knowledge_add(path=str(folder))["book_id"]
    assert "Zanzibar" in Path(user.audit_report()["path"]).read_text()
    if how == "purged":
        user.knowledge_remove(book_id=book_id)
        user.knowledge_purge_deleted()
    else:
        (folder / "keys.md").unlink()
        user.knowledge_reingest()
    assert files_holding("Zanzibar") == []


def test_no_stored_result_names_a_purged_book_or_its_files(user, tmp_path):
    (folder := tmp_path / "Timbuktu").mkdir()
    (folder / "Zanzibar.pdf").write_text("Not a PDF.")
    book_id = user.knowledge_add(path=str(folder))["book_id"]
    assert "Zanzibar" in repr(Actor("codex").knowledge_reingest(idempotency_key="refresh"))
    daily.make(str(data()))
    user.knowledge_remove(book_id=book_id)
    user.knowledge_purge_deleted(idempotency_key="purge")
    assert [files_holding(name) for name in ("Zanzibar", "Timbuktu")] == [[], []]
