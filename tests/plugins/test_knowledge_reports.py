from pathlib import Path

import pytest

from support import files_holding, token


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
