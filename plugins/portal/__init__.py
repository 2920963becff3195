"""Consented MCP over HTTP, and the task journal. Every start imports this, so the rest loads on use."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from memoryguard_hooks import BackupPart, MemoryGuardError, ShellCommand, StoreFile, hookimpl, hookspec
from memoryguard_hooks import Scope as Scope

if TYPE_CHECKING:
    import click

    from memoryguard_hooks import Context, Operation

# What a client writes is signed with this and the name that it gave itself.
AUTHOR_PREFIX = "portal:"


class Specs:
    @hookspec
    def memoryguard_scopes(self) -> list[Scope] | None:
        """Return more scopes that the user can grant."""


@hookimpl
def memoryguard_hookspecs() -> list[object]:
    return [Specs]


@hookimpl
def memoryguard_operations() -> list[Operation]:
    from memoryguard_hooks.operations import declared_in

    from . import journal, operations, reading
    from .relay import operations as device

    return declared_in(journal, reading, operations, device)


@hookimpl
def memoryguard_commands() -> list[click.Command]:
    from memoryguard_hooks import help_section

    from .commands import portal
    from .journal_commands import journal
    from .relay.commands import relay

    return help_section("Other clients", portal, journal, relay)


@hookimpl
def memoryguard_shell_commands() -> list[ShellCommand]:
    """None is safe: the user sees every group's tasks, and what was masked for agents."""
    tools = {"list": "list", "show": "read", "create": "create", "append": "append", "status": "set_status"}
    return [ShellCommand(f"journal {name}", tool=f"journal_{tool}") for name, tool in tools.items()]


@hookimpl(optionalhook=True)
def memoryguard_pages() -> list[Any]:
    from . import journal_pages, pages

    return [*journal_pages.PAGES, *pages.PAGES]


@hookimpl
def memoryguard_uninstall(context: Context, apply: bool) -> str | None:
    """Once the package is gone, nothing could take the credential out of the keyring."""
    from .operations import open_registration

    try:
        if not (found := open_registration(context).read()):
            return None
        if apply:
            context.call("portal_unregister")
    except MemoryGuardError as error:
        return f"This machine is still a relay's device. {error}"
    return f"The registration at {found['relay']} {'has ended' if apply else 'ends'}, with its grants."


@hookimpl
def memoryguard_backup_parts(context: Context) -> list[BackupPart]:
    from .journal_restoring import merge, prepare

    return [BackupPart("journal", memoryguard_store_files(context), merge, prepare)]


@hookimpl
def memoryguard_store_files(context: Context) -> list[StoreFile]:
    """The journal alone: a declared file is backed up, and clients and grants must never be."""
    from .journal_store import MIGRATIONS, path

    return [StoreFile(path(context), MIGRATIONS)]
