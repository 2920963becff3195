"""`memoryguard unattended` and `memoryguard mcp serve-unattended`."""

import json
from contextlib import closing
from pathlib import Path
from typing import Any

import click

from memoryguard_hooks import Context, command, show
from memoryguard_hooks.cli.output import table
from memoryguard_hooks.operations.catalog import success

from . import access, inputs
from .doors import absolute, ready, unlocked

WARNING = """\
A client with a grant will read everything in the granted vaults with no
password: notes, files and credentials, past and deleted revisions included.
What it reads cannot be recalled, and an agent sends it to its model provider.
Any program that runs as you can take the key from {where},
and with it read every vault, granted or not, leaving no audit entry."""
_BACKENDS = {"keyring": "your unlocked keyring", "owner-file": "an unencrypted file"}

client_file_option = click.option("--client-file", required=True, metavar="PATH", callback=absolute)
offset_option = click.option("--offset", type=click.IntRange(min=0), default=0)


@command("enable")
@click.option("--backend", type=click.Choice(list(_BACKENDS)), required=True, help="Where the key is kept.")
def enable(context: Context, backend: str) -> None:
    """Let grants read without the password."""
    from . import enrolment

    enrolment.check_off(ready(context))
    inputs.consent(WARNING.format(where=_BACKENDS[backend]), "ENABLE")
    enrolment.enable(*unlocked(context), backend)
    show(
        {"state": "enabled", "backend": backend},
        f"Unattended access is on, with the {backend} backend.",
        "Next: memoryguard unattended mint --vault ID --client-file PATH",
    )


@command("mint")
@click.option("--vault", "vaults", multiple=True, required=True, help="An id or name. Repeat it for more.")
@client_file_option
def mint(context: Context, vaults: tuple[str, ...], client_file: Path) -> None:
    """Grant a client some vaults, and write its token to a new file."""
    from . import grants

    layout = ready(context)
    access.load(layout).enrolled(layout)
    grants.check_destination(client_file)
    grant = grants.mint(*unlocked(context), vaults, client_file)
    show(grant, f"{grant['grant_id']} reads {', '.join(grant['vault_ids'])} with {client_file}.")


@command("revoke")
@click.argument("grant_id")
def revoke(context: Context, grant_id: str) -> None:
    """End a grant for good."""
    from . import grants

    show(grants.revoke(*unlocked(context), grant_id), f"{grant_id} is revoked.")


@command("resume")
def resume(context: Context) -> None:
    """Lift `vault lock`."""
    from . import enrolment

    enrolment.resume(*unlocked(context))
    show({"state": "enabled"}, "Unattended reads are allowed again.")


@command("disable")
def disable(context: Context) -> None:
    """Revoke every grant, then remove the backend's key."""
    from . import enrolment

    result = enrolment.disable(*unlocked(context))
    key = "The backend's key was removed." if result["key_removed"] else "No key was on record here."
    show(result, f"Unattended access is off. Grants revoked: {len(result['revoked'])}. {key}")


@command("status")
def status(context: Context) -> None:
    """Show the state and the grants. Needs no password."""
    found = access.status(ready(context))
    rows = (
        (each["grant_id"], each["revoked_at"] or "no", " ".join(each["vault_ids"]), each["client_file"])
        for each in found["grants"]
    )
    show(
        found,
        f"Unattended access: {found['state'].replace('_', ' ')}.",
        found["backend"] and f"Key: {found['backend']}, {found['key_location']}",
        table(("grant", "revoked", "vaults", "client file"), rows, "No grants."),
    )


@command("log")
@click.option("--limit", type=click.IntRange(1, 1000), default=50)
@click.option("--offset", type=click.IntRange(0, 10**9), default=0)
def log(context: Context, limit: int, offset: int) -> None:
    """List the audit log, newest first."""
    from . import audit

    with closing(audit.Log(*unlocked(context))) as opened:
        entries = opened.entries(limit, offset)
    rows = []
    for entry in entries["items"]:
        facts = [value for key, value in entry.items() if key.endswith(("_id", "_ids")) or key in _DETAILS]
        words = [word for fact in facts if fact for word in (fact if isinstance(fact, list) else [fact])]
        rows.append((entry["number"], entry["time"][:19], entry["action"], " ".join(words)))
    show(entries, table(("entry", "time (UTC)", "action", "details"), rows, "No entries."))


@command("verify")
@click.option("--head", help="A head that an earlier run printed, to show that nothing was cut off since.")
def verify(context: Context, head: str | None) -> None:
    """Check the audit log's signatures and chain."""
    from . import audit

    with closing(audit.Log(*unlocked(context))) as opened:
        found = opened.verify(head)
    show(
        found,
        f"{found['entries']:,} entries verify, from {found['since']}. Head: {found['head']}",
        "An earlier log was removed: this one began without it." if found["restarted"] else "",
    )


def _reader(name: str, about: str, most: int, *options: click.Parameter) -> click.Command:
    """A client's command. Its options are the arguments of the tool of the same name."""

    @client_file_option
    @click.option("--limit", type=click.IntRange(1, most))
    @offset_option
    def run(context: Context, client_file: Path, **arguments: Any) -> None:
        from . import reading

        data = reading.call(context.home, client_file, f"unattended_{name.replace('-', '_')}", arguments)
        show(data, json.dumps(success(data)))

    made = command(name)(run)
    made.help, made.params = about, [*options, *made.params]
    return made


@click.command("serve-unattended")
@client_file_option
def serve_unattended(client_file: Path) -> None:
    """Serve a grant's four read-only tools on stdio."""
    from memoryguard_hooks.mcp.stdio import serve

    from .grants import Client
    from .server import UnattendedTools

    Client.load(client_file)  # A wrong path should fail where the host shows it. Each call reads it again.
    serve(lambda home: UnattendedTools(home, client_file))


_DETAILS = ("outcome", "revision", "backend", "revoked")
_ITEM = [click.Option([f"--{each}", f"{each}_id"], required=True, metavar="ID") for each in ("vault", "item")]
_REVISION = click.Option(["--revision"], metavar="ID", help="Read this revision, even a deleted one.")
_READERS = [
    _reader(
        "list",
        "List a grant's vaults, or the items of one.",
        100,
        click.Option(["--vault", "vault_id"], metavar="ID"),
        click.Option(["--deleted", "include_deleted"], is_flag=True, help="Include deleted items."),
    ),
    _reader("history", "List an item's revisions.", 100, *_ITEM),
    _reader("read", "Read bytes of a note, card or file.", 65536, *_ITEM, _REVISION),
    _reader("credential-bytes", "Read bytes of a credential.", 65536, *_ITEM, _REVISION),
]
UNATTENDED = click.Group(
    "unattended",
    [enable, mint, revoke, resume, disable, status, log, verify, *_READERS],
    help="Let jobs and headless agents read chosen vaults without the password.",
)
MCP = click.Group("mcp", [serve_unattended])
