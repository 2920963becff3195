"""CodeGraph's hooks. Hook processes import this, so the rest loads only in an authorized source."""

from __future__ import annotations

from functools import partial

from memoryguard_hooks import hookimpl, hookspec
from memoryguard_hooks.system.hints import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import click

    from memoryguard_hooks import Context, Event, Offer, Operation, Setting, ShellCommand, StoreFile, Watch

MENTION = "[MemoryGuard] For a symbol's callers and tests, try memoryguard_codegraph_lookup before grep."


class Specs:
    @hookspec
    def memoryguard_languages(self) -> list[Any] | None:
        """Return more languages, each a `Language` of `engine/language.py`."""


@hookimpl
def memoryguard_hookspecs() -> list[object]:
    return [Specs]


@hookimpl
def memoryguard_on_start(context: Context, event: Event) -> str | None:
    if not context.sources or context.probe:
        return None
    from .graphs import catch_up, is_built

    built = any(is_built(context, source) for source in context.sources)
    if event.kind == "session":
        catch_up(context)
    return MENTION if built else None


@hookimpl
def memoryguard_on_edit(context: Context, paths: list[str]) -> str | None:
    if not context.sources:
        return None
    from .impact import after_edit

    return after_edit(context, paths)


@hookimpl
def memoryguard_stale(context: Context, records: list[dict[str, Any]]) -> dict[str, str] | None:
    if not context.sources:
        return None
    from .anchors import stale

    return stale(context, records)


@hookimpl(specname="memoryguard_bootstrap", tryfirst=True)
def memoryguard_empty_bootstrap() -> dict[str, Any]:
    """The field is there even with no graph, or one that cannot be read."""
    return {"codegraph": None}


@hookimpl
def memoryguard_bootstrap(context: Context, task: str) -> dict[str, Any] | None:
    if not context.sources:
        return None
    from .operations import bootstrap

    return {"codegraph": bootstrap(context, task)}


@hookimpl
def memoryguard_on_source_removed(context: Context) -> None:
    from .graphs import sweep

    sweep(context)


@hookimpl(trylast=True)  # What the user has said matters more than the code, and is quicker.
def memoryguard_setup(context: Context) -> list[Offer]:
    from .offering import offer

    return [offer(context)]


@hookimpl
def memoryguard_store_files(context: Context) -> list[StoreFile]:
    from .graphs import store_files

    return store_files(context)


@hookimpl
def memoryguard_sweep(context: Context, apply: bool) -> dict[str, int]:
    from .graphs import sweep

    return {"code graphs of folders that are gone or withdrawn": sweep(context, apply=apply)}


@hookimpl
def memoryguard_watches(context: Context) -> list[Watch]:
    from memoryguard_hooks import Watch

    from .refresh import sync

    return [Watch(source.folder, partial(sync, context, source)) for source in context.sources]


@hookimpl
def memoryguard_operations() -> list[Operation]:
    from memoryguard_hooks.operations import declared_in

    from . import operations

    return declared_in(operations)


@hookimpl
def memoryguard_commands() -> list[click.Command]:
    from memoryguard_hooks import help_section

    from .commands import COMMANDS

    return help_section("Code, documents and conversations", *COMMANDS)


@hookimpl
def memoryguard_shell_commands() -> list[ShellCommand]:
    from memoryguard_hooks import ShellCommand

    options = ("--limit", "--offset", "--depth", "--source")
    return [
        ShellCommand("codegraph build", tool="codegraph_build_bound"),
        *(
            ShellCommand(f"codegraph {name}", "project", options, True, f"codegraph_{name}")
            for name in ("status", "unread", "lookup", "query", "callers", "callees", "affected", "path")
        ),
    ]


@hookimpl
def memoryguard_settings() -> list[Setting]:
    from .graphs import AUTO, AUTO_BY_PROJECT

    return [AUTO, AUTO_BY_PROJECT]


@hookimpl(optionalhook=True)
def memoryguard_pages() -> list[Any]:
    from .pages import PAGES

    return PAGES


@hookimpl
def memoryguard_hint(topic: str) -> str | None:
    return {
        "source_added": "To build its code graph now: memoryguard codegraph build",
        "nothing_to_watch": "For a code graph, run `memoryguard source add`.",
    }.get(topic)


@hookimpl
def memoryguard_project_tasks() -> list[str]:
    from .graphs import BUILD

    return [BUILD]
