"""The governance console. Every start of the command line imports this, so the server loads on use."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping
from os import PathLike
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple

from memoryguard_hooks import hookimpl, hookspec

if TYPE_CHECKING:
    import click

    from memoryguard_hooks import Context

    from .fields import Fields


class Page(NamedTuple):
    """A page of the console. Any object with these attributes will do."""

    name: str
    title: str
    template: str | PathLike[str]
    view: Callable[[Context, Fields], Mapping[str, Any]]
    actions: Mapping[str, Callable[[Context, Fields], Any]] = MappingProxyType({})
    order: int = 100
    tab: bool = False
    commands: Mapping[str, str] = MappingProxyType({})
    errors: Mapping[str, str] = MappingProxyType({})


class Specs:
    @hookspec
    def memoryguard_pages(self, context: Context) -> list[Any] | None:
        """Return more pages, each shaped like `Page`."""

    @hookspec
    def memoryguard_conversation_links(
        self, context: Context, session_id: str
    ) -> list[dict[str, str]] | None:
        """Return links to show beside a conversation's decisions: a `label`, a `page`, and its query."""


@hookimpl
def memoryguard_hookspecs() -> list[object]:
    return [Specs]


@hookimpl
def memoryguard_commands() -> list[click.Command]:
    from memoryguard_hooks import help_section

    from .commands import desktop, gui

    return help_section("Memories and rules", gui, desktop)


@hookimpl
def memoryguard_pages(context: Context) -> list[Page]:
    from . import agents, deliveries, memory, neurons, overview, risks, rules

    modules = (overview, agents, memory, deliveries, neurons, rules, risks)
    pages = [page for module in modules for page in module.PAGES]
    return [*pages, risks.STALE] if context.plugins.implementing("memoryguard_stale") else pages


def main() -> None:
    """`memoryguard-gui` is `memoryguard gui`."""
    import runpy

    sys.argv.insert(1, "gui")
    runpy.run_module("memoryguard_hooks", run_name="__main__")
