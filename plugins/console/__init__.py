"""The governance console. Every start of the command line imports this, so the server loads on use."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple

from memoryguard_hooks import hookimpl

if TYPE_CHECKING:
    from os import PathLike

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


@hookimpl
def memoryguard_commands() -> list[click.Command]:
    from .commands import desktop, gui

    return [gui, desktop]


@hookimpl
def memoryguard_pages() -> list[Page]:
    from . import agents, code, history, library, memory, neurons, overview, risks, rules, usage

    modules = (overview, agents, memory, neurons, code, rules, history, risks, usage, library)
    return [page for module in modules for page in module.PAGES]


def main() -> None:
    """`memoryguard-gui` is `memoryguard gui`."""
    import runpy

    sys.argv.insert(1, "gui")
    runpy.run_module("memoryguard_hooks", run_name="__main__")
