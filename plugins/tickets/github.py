"""GitHub's issues, as github/github-mcp-server gives them."""

import re
from typing import Any

from msgspec import Struct

from memoryguard_hooks.storage.tables import Row

from .trackers import Page, State, Tracker

_COMMENTS_A_PAGE = 100


class _User(Struct):
    login: str = ""


class _Written(Struct, kw_only=True):
    body: str | None = None
    html_url: str = ""
    user: _User | None = None
    created_at: str = ""
    updated_at: str = ""

    def byline(self) -> Row:
        author = self.user.login if self.user else ""
        return {"author": author, "created_at": self.created_at, "updated_at": self.updated_at}


class _Label(Struct):
    name: str


class _Issue(_Written):
    number: int
    title: str
    state: str
    comments: int = 0
    # Releases before the trimmed answers give objects.
    labels: list[str | _Label] | None = None
    assignees: list[str | _User] | None = None

    def shown(self) -> Row:
        state = self.state.lower()
        return {
            "ticket": str(self.number),
            "title": self.title,
            "state": state,
            "status": state,
            "labels": [each if isinstance(each, str) else each.name for each in self.labels or []],
            "assignees": [each if isinstance(each, str) else each.login for each in self.assignees or []],
            **self.byline(),
        }


class _Comment(_Written):
    id: int


class _PageInfo(Struct, rename="camel"):
    has_next_page: bool
    end_cursor: str | None = None


class _Issues(Struct, rename="camel"):
    page_info: _PageInfo
    issues: list[_Issue] | None = None


class GitHub(Tracker):
    name = "GitHub"
    tools = ("list_issues", "issue_read")
    project_shape = re.compile(r"\w[\w-]{0,99}/(?!\.+$)[\w.-]{1,100}", re.ASCII)

    @property
    def _repository(self) -> Row:
        return dict(zip(("owner", "repo"), self.project.split("/"), strict=True))

    async def listed(self, state: State, limit: int, start: Any) -> Page:
        order = {"orderBy": "CREATED_AT", "direction": "DESC", "perPage": limit, "after": start}
        wanted = None if state == "all" else state.upper()
        found = await self.call("list_issues", _Issues, **self._repository, state=wanted, **order)
        following = found.page_info.end_cursor if found.page_info.has_next_page else None
        return Page([issue.shown() for issue in found.issues or []], following)

    async def _issue(self, number: int) -> _Issue:
        issue = await self.call("issue_read", _Issue, method="get", **self._repository, issue_number=number)
        # GitHub follows an issue that was transferred, into a repository that nobody allowed.
        if not issue.html_url.lower().endswith(f"/{self.project.lower()}/issues/{number}"):
            raise self.elsewhere()
        return issue

    async def ticket(self, number: int) -> Row:
        issue = await self._issue(number)
        return issue.shown() | {"url": issue.html_url, "text": issue.body or ""}

    async def comments(self, number: int, limit: int, start: Any) -> Page:
        """Pages are of one size, so that `limit` can change on the way."""
        page, last = start or (1, 0)
        issue = await self._issue(number)
        which = {"method": "get_comments", "issue_number": number, "page": page, "perPage": _COMMENTS_A_PAGE}
        found = await self.call("issue_read", list[_Comment], **self._repository, **which)
        fresh = [each for each in found if each.id > last]
        items = [{"id": each.id, **each.byline(), "text": each.body or ""} for each in fresh[:limit]]
        if len(fresh) > limit:
            return Page(items, (page, items[-1]["id"]))
        # A short page is no sign of the end: in lockdown mode the server leaves strangers' comments out.
        return Page(items, (page + 1, 0) if page * _COMMENTS_A_PAGE < issue.comments else None)
