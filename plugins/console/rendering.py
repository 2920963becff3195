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
from markupsafe import Markup

from memoryguard_hooks import Context, MemoryGuardError
from memoryguard_hooks.kit import Row

from . import Page, wording
from .fields import Fields
from .gate import Gate
from .shared import by_ids

TEMPLATES = Path(str(files("memoryguard_hooks.templates")))
_ENVIRONMENT = jinja2.Environment(
    # An absolute name is another package's file.
    loader=jinja2.FunctionLoader(lambda name: (TEMPLATES / name).read_text(encoding="utf-8")),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_ENVIRONMENT.filters.update(wording.FILTERS)
_NAMED = re.compile(r"(`[^`\n]{1,200}`|\b[mpdx]_[0-9a-f]{16}\b)")


class Visit:
    """What one request knows. Its public methods are the templates' helpers."""

    def __init__(
        self, context: Context, gate: Gate, pages: dict[str, Page], name: str, query: Fields, form: Fields
    ) -> None:
        self.context, self.gate, self.pages = context, gate, pages
        self.name, self.query, self.form = name, query, form
        self.projects: list[Row] = []
        self.notice: Row = {}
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

    def group_name(self, group: str) -> str:
        """Whom a group's memories reach. The shared group is everybody only until an agent leaves it."""
        return "All agents" if group == "*" or self._groups <= {group} else f"The group {group}"

    def prose(self, text: str) -> Markup:
        """A message of the product's, with its commands as code and its ids as names."""
        parts = _NAMED.split(text)
        return Markup().join(self._named(part) if at % 2 else part for at, part in enumerate(parts))

    def render(self, page: Page, values: Mapping[str, Any]) -> str:
        risks = 0
        with contextlib.suppress(MemoryGuardError):  # The page may well work without the store.
            counts = self.context.call("review_counts", all_projects=not self.project)
            risks = counts["conflicts"] + counts["quarantined"]
        body = self._filled(os.fspath(page.template), values)
        return self._filled("console/layout.html", {"title": page.title, "body": body, "risks": risks})

    def failed(self, error: MemoryGuardError) -> str:
        title = self.pages[self.name].title if self.name in self.pages else "Not found"
        body = self._filled("console/failure.html", {"failure": error})
        return self._filled("console/layout.html", {"title": title, "body": body, "risks": 0})

    @cached_property
    def _titles(self) -> dict[str, str]:
        return wording.agent_names(self.context)

    @cached_property
    def _groups(self) -> set[str]:
        return {each["share_group_id"] for each in self.context.call("binding_list")} - {None}

    def _named(self, word: str) -> str:
        if word[0] == "`":
            return Markup("<code>{}</code>").format(word.strip("`"))
        if word[0] == "m":
            with contextlib.suppress(MemoryGuardError):
                for memory in by_ids(self.context, [word]).values():
                    address, label = (
                        self.url("memory/item", id=word),
                        wording.clip(memory["body"], 48).rstrip("."),
                    )
                    return Markup('<a href="{}">“{}”</a>').format(address, label)
            return "a purged memory"
        return (
            self.project_name(word)
            if word[0] == "p"
            else {"d": "another decision", "x": "an exception"}[word[0]]
        )

    @cached_property
    def _helpers(self) -> dict[str, Any]:
        names = ("url", "here", "agent_name", "project_name", "prose", "query", "form", "error", "project")
        helpers = {name: getattr(self, name) for name in names} | {"visit": self}
        return helpers | {"ui": _ENVIRONMENT.get_template("console/ui.html").make_module(helpers)}

    def _filled(self, template: str, values: Mapping[str, Any]) -> Markup:
        return Markup(_ENVIRONMENT.get_template(template).render({**self._helpers, **values}))
