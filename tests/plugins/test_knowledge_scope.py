"""Which projects a book, and what is extracted from it, reach."""

import pytest

from support import Actor, cli, repository


@pytest.fixture
def folder(project, scratch_home):
    (folder := scratch_home / "notes").mkdir()
    (folder / "rules.md").write_text("We never deploy on Fridays.\n")
    return str(folder)


@pytest.fixture
def other(scratch_home):
    return Actor(cwd=repository(scratch_home / "other"))


def scopes(actor):
    return [book["scope"] for book in actor.knowledge_list()["items"]]


@pytest.mark.parametrize("scope", [None, "project", "user"])
def test_adding_a_book_of_every_project_again_takes_it_from_nobody(folder, other, scope):
    assert not other.knowledge_add(path=folder, scope="user")["already"]
    again = Actor().knowledge_add(path=folder, scope=scope)
    assert again["already"] and "already a book of every project" in again["reason"]
    assert scopes(Actor()) == scopes(other) == ["user"]


def test_each_project_has_a_book_of_its_own_until_one_is_widened(folder, other):
    other.knowledge_add(path=folder)
    assert not cli("knowledge", "add", folder)["already"] and cli("knowledge", "add", folder)["already"]
    assert not Actor().knowledge_add(path=folder, scope="user")["already"]
    assert other.knowledge_add(path=folder, scope="user")["already"]
    assert (scopes(Actor()), scopes(other)) == (["user"], ["project", "user"])


def test_a_removed_book_comes_back_for_the_project_that_adds_it(folder, other):
    other.knowledge_remove(book_id=other.knowledge_add(path=folder, scope="user")["book_id"])
    Actor().knowledge_add(path=folder)
    assert (scopes(Actor()), scopes(other)) == (["project"], [])


@pytest.mark.parametrize("place", ["", "other"])
def test_a_statement_is_saved_in_its_books_project(folder, other, scratch_home, place):
    book_id = Actor().knowledge_add(path=folder)["book_id"]
    elsewhere = Actor(cwd=scratch_home / place)
    (candidate,) = elsewhere.knowledge_candidates(book_id=book_id)["items"]
    elsewhere.knowledge_candidate_review(candidate_ids=[candidate["candidate_id"]], decision="accept")
    assert (Actor().bodies(), other.bodies()) == (["We never deploy on Fridays."], [])
    assert elsewhere.knowledge_candidates(book_id=book_id)["items"] == []
