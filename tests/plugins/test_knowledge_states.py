"""What a book leaves out, and what it says when its folder or its reading is not as it should be."""

import json
import subprocess

import pytest
from browser import client  # noqa: F401

from memoryguard_hooks import MemoryGuardError
from support import MEMORYGUARD, Actor, git, repository

# ruff: noqa: F811


def write(folder, **files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / f"{name}.md").write_text(text)
    return str(folder)


def titles(user, book):
    return sorted(each["title"] for each in user.knowledge_documents(book_id=book["book_id"])["items"])


def test_the_repositorys_ignore_files_are_honoured(project, scratch_home):
    user, docs = Actor(), project / "site" / "docs"
    names = ("public", "private", "draft_a", "draft_kept", "local", "mine", "near")
    book = user.knowledge_add(path=write(docs, **dict.fromkeys(names, "Zanzibar.")))
    (project / ".gitignore").write_text("site/docs/private.md\ndraft_*\n/public.md\nbuild/\n")
    (project / "site" / ".gitignore").write_text("/docs/near.md\n")
    (docs / ".gitignore").write_text("!draft_kept.md\n")
    (project / ".git" / "info").mkdir(exist_ok=True)
    (project / ".git" / "info" / "exclude").write_text("local.md\n")
    (scratch_home / "ignore").write_text("mine.md\n")
    git(project, "config", "core.excludesFile", "~/ignore")
    (again,) = user.knowledge_reingest()["books"]
    assert (titles(user, book), again["counts"]["ignored"]) == (["draft_kept", "public"], 5)
    chosen = user.knowledge_add(path=write(project / "build" / "docs", draft_b="Chosen."))
    assert titles(user, chosen) == ["draft_b"]


def test_watch_follows_an_ignore_file_above_the_book(project):
    user = Actor()
    book = user.knowledge_add(path=write(project / "docs", public="Open.", private="Salaries."))
    with subprocess.Popen([MEMORYGUARD, "watch", "--json"], stdout=subprocess.PIPE) as process:
        try:
            reports = (json.loads(line)["data"] for line in process.stdout)
            assert next(each for each in reports if "unchanged" in each)["unchanged"] == 2
            (project / ".gitignore").write_text("docs/private.md\n")
            next(each for each in reports if each["removed"])
            assert titles(user, book) == ["public"]
            (project / ".gitignore").unlink()
            assert next(each for each in reports if "ignored" not in each)["added"] == 1
        finally:
            process.terminate()


def test_a_book_says_what_became_of_its_folder(client, user, project):
    book_id = user.knowledge_add(path=write(project / "docs", a="Zanzibar."))["book_id"]
    for change, state, said in [
        ((project / "docs" / "a.md").unlink, "folder_empty", "its last file was deleted"),
        (lambda: (project / "docs").rename(project / "moved"), "folder_gone", "it was moved or deleted"),
    ]:
        change()
        assert user.knowledge_reingest()["books"][0]["state"] == state
        page = client.get("library/book", id=book_id).text
        assert said in page and "still searchable" in page and "file not read" not in page


@pytest.mark.parametrize("how", ["stopped", "removed"])
def test_a_reading_that_did_not_end_is_marked(client, user, project, how):
    book_id = user.knowledge_add(path=write(project / "docs", a="Old.", b="Old."))["book_id"]
    write(project / "docs", a="Newer.", b="Newer.")

    def interrupt(done, total):
        if done and how == "removed":
            user.knowledge_remove(book_id=book_id)
        elif done:
            raise MemoryGuardError("cancelled", "Stopped.")

    with user.context() as context, pytest.raises(MemoryGuardError) as caught:
        task = context.tasks.queue(context, "knowledge_ingest", {"book_id": book_id}, "book")
        context.tasks.run(context, task["task_id"], interrupt)
    if how == "removed":
        user.knowledge_restore(book_id=book_id)
    assert (caught.value.code, user.knowledge_book(book_id=book_id)["state"]) == ("cancelled", "partly_read")
    page = client.get("library").text
    assert "Partly read" in page and "<span>Read " not in page and "failed" not in page
    assert user.knowledge_reingest()["books"][0]["state"] == "read"
    assert "Partly read" not in client.get("library").text


def test_an_undone_statement_is_offered_again_and_a_rejected_one_is_not(project):
    user = Actor()
    user.knowledge_add(path=write(project / "docs", a="- We never deploy on Fridays.\n- Always tag first.\n"))
    first, second = (each["candidate_id"] for each in user.knowledge_candidates()["items"])
    user.knowledge_candidate_review(candidate_ids=[second], decision="reject")
    for _ in range(2):
        (saved,) = user.knowledge_candidate_review(candidate_ids=[first], decision="accept")["accepted"]
        assert user.knowledge_candidates()["items"] == []
        user.decision_undo(decision_id=saved["decision_id"])
        assert [each["candidate_id"] for each in user.knowledge_candidates()["items"]] == [first]


def test_one_paragraph_in_two_projects_is_found_in_both(project, scratch_home):
    for root in (project, repository(scratch_home / "clinic")):
        Actor(cwd=root).knowledge_add(path=write(root / "docs", a="Zanzibar."))
    hits = Actor().knowledge_search(query="zanzibar", all_projects=True)
    assert len({hit["project_ref"] for hit in hits}) == len(hits) == 2
