"""Backlog's issues, as nulab/backlog-mcp-server gives them."""

import re
from typing import Any, TypeVar

from msgspec import Struct

from memoryguard_hooks.storage.tables import Row

from .trackers import Page, State, Tracker

T = TypeVar("T")
_CLOSED = 4  # The one status that means it. A project can add open ones of its own.
_BYLINE = "createdUser { name } created updated"
_LISTED = f"issueKey summary status {{ id name }} issueType {{ name }} assignee {{ name }} {_BYLINE}"


class _Named(Struct):
    id: int = 0
    name: str = ""


class _Project(Struct):
    id: int


class _Written(Struct, rename="camel", kw_only=True):
    created_user: _Named | None = None
    created: str | None = None
    updated: str | None = None

    def byline(self) -> Row:
        author = self.created_user.name if self.created_user else ""
        return {"author": author, "created_at": self.created or "", "updated_at": self.updated or ""}


class _Issue(_Written):
    issue_key: str
    summary: str
    status: _Named
    description: str | None = None
    issue_type: _Named | None = None
    assignee: _Named | None = None

    def shown(self) -> Row:
        return {
            "ticket": self.issue_key,
            "title": self.summary,
            "state": "closed" if self.status.id == _CLOSED else "open",
            "status": self.status.name,
            "labels": [self.issue_type.name] if self.issue_type else [],
            "assignees": [self.assignee.name] if self.assignee else [],
            **self.byline(),
        }


class _Comment(_Written):
    id: int
    content: str | None = None


class Backlog(Tracker):
    name = "Backlog"
    tools = ("get_issues", "get_issue", "get_issue_comments", "get_project")
    project_shape = re.compile(r"(?!\d+$)\w{1,25}", re.ASCII)  # Backlog takes digits alone for an id.

    async def _read(self, tool: str, shape: type[T], fields: str, **arguments: object) -> T:
        """With --optimize-response, older releases insist on being told the fields. Newer ones, which take
        a list instead, give all when told nothing."""
        chosen = f"{{ {fields} }}" if self.requires(tool, "fields") else None
        return await self.call(tool, shape, fields=chosen, **arguments)

    def _own(self, issue: _Issue) -> _Issue:
        if issue.issue_key.rpartition("-")[0] != self.project:
            raise self.elsewhere()
        return issue

    async def listed(self, state: State, limit: int, start: Any) -> Page:
        project = await self._read("get_project", _Project, "id", projectKey=self.project)
        which = {"projectId": [project.id], "statusId": [_CLOSED] if state == "closed" else None}
        order = {"sort": "created", "order": "desc", "offset": start or 0, "count": limit + 1}
        found = await self._read("get_issues", list[_Issue], _LISTED, **which, **order)
        # No read tool lists a project's open statuses, so a page of open tickets can be short.
        items = [self._own(issue).shown() for issue in found[:limit]]
        following = (start or 0) + limit if len(found) > limit else None
        return Page([item for item in items if state in ("all", item["state"])], following)

    async def ticket(self, number: int) -> Row:
        key = f"{self.project}-{number}"
        issue = self._own(await self._read("get_issue", _Issue, f"{_LISTED} description", issueKey=key))
        return issue.shown() | {"url": None, "text": issue.description or ""}

    async def comments(self, number: int, limit: int, start: Any) -> Page:
        key = (await self.ticket(number))["ticket"]
        # Two more: one tells whether there are others, and one may be the comment that `minId` names.
        which = {"issueKey": key, "order": "asc", "minId": start, "count": limit + 2}
        found = await self._read("get_issue_comments", list[_Comment], f"id content {_BYLINE}", **which)
        fresh = [each for each in found if each.id > (start or 0)]
        # One without content only records a change of the ticket's fields.
        items = [
            {"id": each.id, **each.byline(), "text": each.content} for each in fresh[:limit] if each.content
        ]
        return Page(items, fresh[limit - 1].id if len(fresh) > limit else None)
