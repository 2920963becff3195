"""Rendering a page inside the layout. Templates escape everything that they are given."""

import contextlib
import os
import re
from collections.abc import Mapping
from functools import cached_property
from importlib.resources import files
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import jinja2
from markupsafe import Markup, escape

from memoryguard_hooks import Context, MemoryGuardError
from memoryguard_hooks.governance import checking
from memoryguard_hooks.storage.tables import Row

from . import Page, errors, wording
from .drawing import draw
from .fields import Fields
from .gate import Gate
from .risks import badges
from .shared import by_ids, decisions_by_ids

TEMPLATES = Path(str(files("memoryguard_hooks.templates")))
_ENVIRONMENT = jinja2.Environment(
    # An absolute name is another package's file.
    loader=jinja2.FunctionLoader(lambda name: (TEMPLATES / name).read_text(encoding="utf-8")),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_ENVIRONMENT.filters.update(wording.FILTERS, drawn=draw)
_ENVIRONMENT.globals["stops_of"] = checking.stops
_TYPED = ("title", "body", "text", "path")
_NAMED = re.compile(r"(`[^`\n]{1,200}`|\bd_[0-9a-f]{16}\b(?: \(\w+\))?|\b[mpx]_[0-9a-f]{16}\b)")


class Visit:
    """What one request knows. Its public methods are the templates' helpers."""

    def __init__(
        self, context: Context, gate: Gate, pages: dict[str, Page], name: str, query: Fields
    ) -> None:
        self.context, self.gate, self.pages = context, gate, pages
        self.name, self.query, self.form = name, query, Fields()
        self.projects: list[Row] = []
        self.badges: dict[str, int] = {}
        self.answer = ""  # The key of the outcome, the draft and the error.
        self.outcome: Row = {}
        self.error: MemoryGuardError | None = None

    @property
    def project(self) -> Row | None:
        return next((each for each in self.projects if each["project_ref"] == self.query["project"]), None)

    def url(self, page: str, **query: object) -> str:
        """A page's address, in the chosen project. Empty values are left out."""
        values = {"project": self.query["project"], **query}
        given = urlencode(sorted(pair for pair in values.items() if pair[1]), errors="replace")
        return f"{self.gate.root}{page}?{given}".rstrip("?")

    def here(self, **changes: object) -> str:
        """This page's address, with some of its query changed."""
        kept = {name: value for name, value in self.query.items() if name not in ("page", "self")}
        return self.url(self.name, **{**kept, **changes})

    def agent_name(self, agent: str) -> str:
        return self._titles.get(agent, agent)

    def project_name(self, project_ref: str | None) -> str:
        names = {each["project_ref"]: each["name"] for each in self.projects}
        return str(names.get(project_ref, "an unknown project")) if project_ref else "Every project"

    def places(self, projects: list[str | None]) -> str:
        """Where an effect is felt. None stands for outside any project."""
        names = ", ".join(sorted(self.project_name(each) for each in projects if each))
        if None not in projects:
            return f"In {names}"
        others = ", ".join(each["name"] for each in self.projects if each["project_ref"] not in projects)
        return f"Everywhere but in {others}" if others else "In every project"

    def group_name(self, group: str) -> str:
        """Whom a group's memories reach. The shared group is not all agents: one can leave it."""
        return "All agents" if group == "*" else f"The group {group}"

    def worded(self, error: MemoryGuardError) -> Markup:
        return self.prose(errors.worded(error, self.form, self.context.app.catalog, self.pages.values()))

    def warning(self, text: str) -> Markup:
        return self.worded(MemoryGuardError("warning", text))

    def prose(self, text: str) -> Markup:
        """A message of the product's, with its commands as code and its ids as names."""
        parts = _NAMED.split(text)
        return Markup().join(self._named(part) if at % 2 else part for at, part in enumerate(parts))

    def tabs(self) -> list[tuple[str, str, int]]:
        section = self.name.partition("/")[0]
        tabs = (page for page in self.pages.values() if page.tab and page.name.startswith(f"{section}/"))
        return [(page.name, page.title, self.badges.get(page.name, 0)) for page in tabs]

    def latest_task(self, operation: str) -> Row | None:
        tasks = self.context.call("task_list", limit=200)["items"]
        return next((task for task in tasks if task["operation"] == operation), None)

    def render(self, page: Page, values: Mapping[str, Any]) -> str:
        with contextlib.suppress(MemoryGuardError):  # The page may well work without the store.
            self.badges = badges(self.context)
        return self._framed(page.title, self._filled(os.fspath(page.template), values))

    def failed(self, error: MemoryGuardError) -> str:
        title = self.pages[self.name].title if self.name in self.pages else "Not found"
        if self.error and self.error.code == error.code:  # Once is enough.
            self.error = None
        return self._framed(title, self._filled("console/failure.html", {"failure": error}))

    def _framed(self, title: str, body: Markup) -> str:
        # A page can lose the form that was sent, as when its memory was deleted meanwhile.
        lost = [text for name in _TYPED if escape(text := self.form[name]) not in body]
        return self._filled("console/layout.html", {"title": title, "body": body, "lost": lost})

    @cached_property
    def _titles(self) -> dict[str, str]:
        return wording.agent_names(self.context)

    def _named(self, word: str) -> str:
        if word[0] == "`":
            page, label = errors.page_for(word.strip("`"), self.pages.values()) or ("", "")
            if page:
                return _link(self.url(page), label)
            return Markup("<code>{}</code>").format(word.strip("`"))
        if word[0] == "m":
            return self._memory(word)
        if word[0] == "d":
            return self._decision(word.partition(" ")[0])
        return self.project_name(word) if word[0] == "p" else "an exception"

    def _decision(self, decision_id: str) -> str:
        with contextlib.suppress(MemoryGuardError):
            for entry in decisions_by_ids(self.context, [decision_id]):
                label = wording.outcome(entry["outcome"])
                if entry["body_then"]:
                    label += f": {entry['body_then']}"
                elif not _NAMED.search(entry["reason"]):
                    label = entry["reason"]
                return _link(self.url("overview/decisions", id=decision_id), _quoted(label))
        return "another decision"

    def _memory(self, memory_id: str) -> str:
        with contextlib.suppress(MemoryGuardError):
            for memory in by_ids(self.context, [memory_id]).values():
                if self.project and (owner := memory["project_ref"]) not in (None, self.query["project"]):
                    address = self.url("memory/item", id=memory_id, project=owner)
                    return _link(address, f"a memory of {self.project_name(owner)}")
                return _link(self.url("memory/item", id=memory_id), _quoted(memory["body"]))
        return "a purged memory"

    @cached_property
    def _helpers(self) -> dict[str, Any]:
        names = ("url", "here", "agent_name", "project_name", "prose", "query", "form", "error", "project")
        helpers = {name: getattr(self, name) for name in names} | {"visit": self}
        return helpers | {"ui": _ENVIRONMENT.get_template("console/ui.html").make_module(helpers)}

    def _filled(self, template: str, values: Mapping[str, Any]) -> Markup:
        return Markup(_ENVIRONMENT.get_template(template).render({**self._helpers, **values}))


def _quoted(text: str) -> str:
    return f"“{wording.clip(text, 60).rstrip('.')}”"


def _link(address: str, label: str) -> Markup:
    return Markup('<a href="{}">{}</a>').format(address, label)
