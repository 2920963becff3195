"""`memoryguard vault`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import click

from memoryguard_hooks import Context, command, show
from memoryguard_hooks.cli.output import table

from . import inputs, private_files
from .device_commands import DEVICE, sync
from .doors import KEEP_THE_CODE, absolute, device_name, name_option, opened, unlocked
from .layout import Layout
from .recovery_commands import backup, recover, recovery_code, rotate

if TYPE_CHECKING:
    from .contents import Contents, Entry

vault_argument = click.argument("vault")
optional_item = click.argument("item", required=False)
revision_option = click.option("--revision", help="A revision's id, from `vault history`.")


@command("init")
@name_option
def init(context: Context, name: str | None) -> None:
    """Make the master key and a recovery code, and choose the password."""
    from . import master

    def announce(owner: master.Owner, code: str) -> None:
        show(
            {"store_id": owner.store_id, "folder": str(layout.folder), "recovery_code": code},
            f"Made {layout.folder}.",
            f"Recovery code: {code}",
            KEEP_THE_CODE,
            "Next: memoryguard vault create NAME",
        )

    master.check_absent(layout := Layout(context.home))
    name = device_name(name)
    master.create(layout, inputs.twice("New vault password"), name, announce)


@command("password")
def password(context: Context) -> None:
    """Change the password. Grants keep working."""
    from . import master

    master.change_password(unlocked(context)[1], inputs.twice("New vault password"))
    show({"changed": True}, "The password was changed. Copies made before now still open with the old one.")


@command("lock")
def lock(context: Context) -> None:
    """Suspend every unattended read until `unattended resume`. Needs no password."""
    if Layout(context.home).lock():
        show({"locked": True}, "Unattended reads are suspended until `memoryguard unattended resume`.")
    else:
        show({"locked": True}, f"Unattended reads of {context.home} were already suspended or off.")


@command("create")
@click.argument("name")
def create(context: Context, name: str) -> None:
    """Add a vault."""
    with opened(context) as contents:
        _show("Created", contents.create(name))


@command("put")
@vault_argument
@click.argument("name")
@click.option("--kind", type=click.Choice(list(inputs.MAX_BYTES)), required=True)
@click.option("--from", "source", type=click.File("rb"), default="-", help="Read this file instead of stdin.")
def put(context: Context, vault: str, name: str, kind: str, source: BinaryIO) -> None:
    """Add an item, or a new revision of the one called NAME."""
    from . import cards

    if kind == "file" and source.isatty():
        raise click.UsageError("Pipe the file in, or give it with --from.")
    with opened(context) as contents:
        vault = contents.live("", vault).id
        encoding, parts = inputs.content(kind, source)
        if kind == "card":
            parts = [cards.content(contents, vault, b"".join(parts))]
        _show("Stored", contents.put(vault, name, kind, encoding, parts))


@command("get")
@vault_argument
@click.argument("item")
@revision_option
@click.option("--output", metavar="PATH", callback=absolute, help="Write a new, owner-only file.")
def get(context: Context, vault: str, item: str, revision: str | None, output: Path | None) -> None:
    """Print an item, or write it to a file."""
    from . import outputs

    if output:
        private_files.check_new(output)
    with opened(context) as contents:
        place = _place(contents, vault, item)
        entry = contents.live(*place) if revision is None else contents.find(*place, revision)
        if revision is None and entry.id in contents.held_back(entry.parent):
            click.echo(
                "Warning: a newer revision is quarantined. See `memoryguard vault list VAULT`.", err=True
            )
        if output:
            outputs.save(contents, entry, output)
        else:
            outputs.emit(contents, entry)


@command("list")
@click.argument("vault", required=False)
@click.option("--deleted", is_flag=True, help="Include what was deleted.")
def list_entries(context: Context, vault: str | None, deleted: bool) -> None:
    """List the vaults, or the items of one."""
    with opened(context) as contents:
        parent = "" if vault is None else contents.find("", vault).id
        (entries, broken), quarantined = contents.entries(parent), contents.quarantined(parent)
        held_back = contents.held_back(parent)
    entries = [entry for entry in entries if deleted or not entry.deleted]
    show(
        {
            "items": [entry.shown() for entry in entries],
            "damaged": list(broken),
            "quarantined": quarantined,
            "held_back": held_back,
        },
        _table(entries, "id"),
        *(
            f"{each} is damaged, and cannot be shown."
            if error.code == "vault_damaged"
            else f"{each}: {error}"
            for each, error in broken.items()
        ),
        *(f"{each} has only quarantined revisions." for each in quarantined if each not in held_back),
        *(
            f"The newest revision of {each} is quarantined, as a revoked device's. If it is your own work: "
            f"memoryguard vault restore {f'{parent} {each}'.strip()} --revision {revision} --trust"
            for each, revision in held_back.items()
        ),
    )


@command("history")
@vault_argument
@optional_item
def history(context: Context, vault: str, item: str | None) -> None:
    """List the revisions of an item or a vault, newest first."""
    with opened(context) as contents:
        entries, whole = contents.history(*_place(contents, vault, item))
    show(
        {"items": [entry.shown() for entry in entries], "whole": whole},
        _table(entries, "revision"),
        "" if whole else "Other revisions are lost or damaged. A copy of vault.db may hold them.",
    )


@command("rename")
@vault_argument
@optional_item
@click.option("--to", "name", required=True, help="The new name.")
def rename(context: Context, vault: str, item: str | None, name: str) -> None:
    """Rename an item or a vault. Its id stays."""
    with opened(context) as contents:
        _show("Renamed", contents.rename(*_place(contents, vault, item), name))


@command("delete")
@vault_argument
@optional_item
def delete(context: Context, vault: str, item: str | None) -> None:
    """Delete an item or a vault, keeping its revisions."""
    with opened(context) as contents:
        entry = contents.delete(*_place(contents, vault, item))
    kept = "Grants can still read its revisions, until `memoryguard vault purge`." if entry.parent else ""
    _show("Deleted", entry, "`memoryguard vault restore` brings it back.", kept)


@command("restore")
@vault_argument
@optional_item
@revision_option
@click.option("--trust", is_flag=True, help="Take that revision although a revoked device wrote it.")
def restore(context: Context, vault: str, item: str | None, revision: str | None, trust: bool) -> None:
    """Bring back a deleted item or vault, or an item's earlier content, or settle a conflict."""
    with opened(context) as contents:
        _show("Restored", contents.restore(*_place(contents, vault, item), revision, trust=trust))


@command("purge")
@vault_argument
@click.argument("item")
def purge(context: Context, vault: str, item: str) -> None:
    """Erase a deleted item with all of its revisions. This cannot be undone."""
    with opened(context) as contents:
        item_id = contents.purge(*_place(contents, vault, item))
    everywhere = item_id in contents.keys.members.purged
    show(
        {"item_id": item_id, "everywhere": everywhere},
        f"Erased {item_id}. Other devices erase it as they sync. Earlier backup files still hold it, "
        "encrypted."
        if everywhere
        else f"Erased {item_id} on this device alone. If a sync brings a whole copy, delete and purge that.",
    )


@command("move")
@click.argument("memory_id")
@vault_argument
@click.option("--name", help="The item's name; by default MEMORY_ID.")
@click.option("--kind", type=click.Choice(["credential", "note"]), default="credential", show_default=True)
@click.option("--about", default="", help="A sentence for the reference, which agents can recall.")
def move(context: Context, memory_id: str, vault: str, name: str | None, kind: str, about: str) -> None:
    """Move a quarantined record in, leaving a reference in memory."""
    from . import moving

    with opened(context) as contents:
        moved = moving.move(context, contents, memory_id, vault, name or memory_id, kind, about)
    show(
        moved,
        f"Moved to {moved['item_id']}, and erased from memory, where {moved['memory_id']} refers to it.",
        "Copies may remain in:",
        *(f"- {place}" for place in moved["may_remain_in"]),
    )


def _place(contents: Contents, vault: str, item: str | None) -> tuple[str, str]:
    """The parent, and the name or id, of what a command is about."""
    return ("", vault) if item is None else (contents.find("", vault).id, item)


def _show(verb: str, entry: Entry, *more: str) -> None:
    show(
        entry.shown(), f"{verb} {entry.kind} {entry.id} ({entry.name}), at revision {entry.revision}.", *more
    )


def _table(entries: list[Entry], first: str) -> str:
    with_device = first == "revision" and len({entry.device for entry in entries}) > 1

    def described(entry: Entry) -> str:
        """In the last column, since only that wraps."""
        remarks = (
            entry.conflict and "in conflict",
            entry.quarantined and f"quarantined: {entry.quarantined.replace('_', ' ')}",
            with_device and entry.device and f"by {entry.device}",
        )
        return " ".join([entry.name, *(f"({each})" for each in remarks if each)]).lstrip()

    rows = (
        (
            getattr(entry, first),
            f"{entry.kind} (deleted)" if entry.deleted else entry.kind,
            f"{entry.size:,}" if entry.parent and not entry.quarantined else "",
            entry.changed_at[:19],
            described(entry),
        )
        for entry in entries
    )
    return table((first, "kind", "bytes", "changed (UTC)", "name"), rows, "Nothing is stored here.")


VAULT = click.Group(
    "vault",
    [
        *(
            init,
            password,
            lock,
            create,
            put,
            get,
            list_entries,
            history,
            rename,
            delete,
            restore,
            purge,
            move,
        ),
        *(backup, recover, recovery_code, rotate, sync, DEVICE),
    ],
    help="Keep notes, cards, files and credentials encrypted. VAULT and ITEM are names or ids.",
)
