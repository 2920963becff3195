"""Reading GitHub's and Backlog's issues through the user's own MCP servers. The rest loads on use."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from memoryguard_hooks import BackupPart, Scope, ShellCommand, StoreFile, hookimpl

if TYPE_CHECKING:
    import click

    from memoryguard_hooks import Context, Operation


@hookimpl
def memoryguard_operations() -> list[Operation]:
    from memoryguard_hooks.operations import declared_in

    from . import allowing, reading

    return declared_in(reading, allowing)


@hookimpl
def memoryguard_commands() -> list[click.Command]:
    from memoryguard_hooks import help_section

    from .commands import tickets

    return help_section("Other clients", tickets)


@hookimpl
def memoryguard_shell_commands() -> list[ShellCommand]:
    """None is safe: the list covers every project, and only the user may change it."""
    return [ShellCommand("tickets"), ShellCommand("tickets list", tool="tickets_connections")]


@hookimpl(optionalhook=True)
def memoryguard_scopes() -> list[Scope]:
    operations = ("tickets_connections", "tickets_list", "tickets_get", "tickets_comments")
    description = "Read the issues and comments that you allowed this project."
    return [Scope("tickets:read", description, operations, external=True)]


@hookimpl(optionalhook=True)
def memoryguard_pages() -> list[Any]:
    from .pages import PAGES

    return PAGES


@hookimpl
def memoryguard_backup_parts(context: Context) -> list[BackupPart]:
    from .store import merge, prepare

    return [BackupPart("tickets", memoryguard_store_files(context), merge, prepare)]


@hookimpl
def memoryguard_store_files(context: Context) -> list[StoreFile]:
    from .store import MIGRATIONS, path

    return [StoreFile(path(context), MIGRATIONS)]
