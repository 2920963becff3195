"""`memoryguard vault sync` and `memoryguard vault device`."""

from collections.abc import Iterator
from contextlib import suppress

import click

from memoryguard_hooks import Context, MemoryGuardError, command, show
from memoryguard_hooks.cli.output import table
from memoryguard_hooks.storage.tables import Row

from . import inputs
from .doors import NO_CODE, device_name, editing, name_option, opened, ready, unlocked
from .layout import Layout, has_vault

url_argument = click.argument("url", required=False)


@command("sync")
@url_argument
def sync(context: Context, url: str | None) -> None:
    """Exchange revisions through the git repository at URL, which is remembered."""
    from . import pairing
    from .syncing import Sync

    layout = Layout(context.home)
    if not layout.request.exists():
        ready(context)
    url = _remote(context, url)
    if layout.request.exists():
        owner, leftovers = pairing.join(layout, url, inputs.hidden("Vault password"))
    else:
        owner, leftovers = unlocked(context)[1], []
    with editing(owner) as editor:
        result = Sync(editor, url).run(leftovers)
    show(result, "This device has joined the vault." if leftovers else "", *_outcome(result))


@command("request")
@url_argument
@name_option
def request(context: Context, url: str | None, name: str | None) -> None:
    """Ask to join the vault that syncs through URL."""
    from . import pairing
    from .key_file import Password

    name, url, layout = device_name(name), _remote(context, url), Layout(context.home)
    if has_vault(layout):
        owner = unlocked(context)[1]
        code = pairing.request(layout, url, name, owner.password, owner.store_id)
    else:
        code = pairing.request(layout, url, name, Password.chosen(inputs.twice("New vault password")))
    show(
        {"code": code, "name": name},
        f"This device's code is {code}",
        "On a member, run `memoryguard vault device approve` and type it. Then run `memoryguard vault sync` "
        "here.",
    )


@command("approve")
@click.argument("code", required=False)
def approve(context: Context, code: str | None) -> None:
    """Admit the device that shows CODE. It can then read and change everything."""
    from . import pairing

    ready(context)
    url = _remote(context, None)
    with opened(context) as editor:
        result = pairing.approve(editor, url, code or inputs.visible("Code that the new device shows"))
    show(
        result,
        f"Approved {result['device_id']} ({result['name']}), which shows {result['code']}.",
        *_outcome(result["sync"]),
        "Next, on that device: memoryguard vault sync",
    )


@command("list")
def list_devices(context: Context) -> None:
    """List the devices and the recovery code, as of the last sync."""
    from . import devices

    with opened(context) as editor:
        found = devices.listed(editor.owner)
    show(
        {"items": found, "member": editor.owner.is_member},
        device_table(found),
        "" if editor.owner.is_member else "This device is not a member.",
    )


@command("revoke")
@click.argument("device")
def revoke(context: Context, device: str) -> None:
    """End a device's membership, by id or name, and make a key that it does not get."""
    from . import devices, mirror
    from .syncing import Sync

    with opened(context) as editor:
        owner, url = editor.owner, mirror.State.load(editor.owner.layout).url
        device_id = devices.find(owner, device)["device_id"]
        if device_id == owner.member().id:
            raise MemoryGuardError(
                "invalid_argument",
                "That is this device. Revoke it from another, or give it new keys with `memoryguard vault "
                "rotate`.",
            )
        sync, synced, problem = Sync(editor, url), None, ""
        if url:
            # What it pushed until now is to be kept. But no state of the remote may stop the revocation.
            with suppress(MemoryGuardError):
                mirror.visit(owner.layout, url, lambda remote: sync.take(remote, leaving=device_id))
        devices.revoke(owner, editor.db, device_id)
        try:
            synced = sync.run() if url else None
        except MemoryGuardError as error:
            problem = str(error)
        remaining = [each for each in devices.listed(owner) if not each["revoked"]]
    show(
        {"device_id": device_id, "published": bool(synced), "sync": synced, "devices": remaining},
        f"Revoked {device_id}. What is written from now on is under a new master key, which it does not get.",
        "It keeps what it had, so change those secrets at their issuers.",
        *(_outcome(synced) if synced else [f"No other device knows yet. {problem}".strip()]),
        "" if synced else "Any work of its that is not here yet will be quarantined when it arrives.",
        "Run `memoryguard vault sync` on each device before it writes again. These remain:",
        device_table(remaining),
        "" if owner.members.codes() else NO_CODE,
    )


def device_table(found: list[Row]) -> str:
    rows = (
        (
            each["device_id"],
            ("revoked" if each["revoked"] else "member") + ", this one" * each["this_device"],
            each["added_at"][:19],
            each["name"] if each["kind"] == "device" else "(a recovery code)",
        )
        for each in found
    )
    return table(("id", "state", "added (UTC)", "name"), rows, "")


def _remote(context: Context, url: str | None) -> str:
    from memoryguard_hooks.transfer.remotes import address

    from .mirror import State

    if url is not None:
        return address(context, url)
    if known := State.load(Layout(context.home)).url:
        return known
    raise MemoryGuardError(
        "no_remote",
        "This device knows no remote. Give a git repository's address to `memoryguard vault sync` on a "
        "member, or to `vault device request` on a new device.",
    )


_FINDINGS = {
    "joined": "Joined: {}. See `memoryguard vault device list`.",
    "revoked": "No longer members: {}.",
    "erased": "Erased, since another device purged them: {}.",
    "conflicts": "In conflict: {}. See `memoryguard vault history`, and choose with `vault restore "
    "--revision`.",
    "same_name": "Several devices gave one name to: {}. Use `memoryguard vault rename` with an id.",
    "too_large": "Too large for git, so the content stays on this device: {}.",
    "content_missing": "Content that is not on this device: {}. `vault backup` and `vault recover` carry it.",
    "key_missing": "Under a key that has not arrived: {}. Sync another device and then this one, or give the "
    "recovery code to `memoryguard vault recover`.",
    "quarantined": "Quarantined, for a bad signature or a revoked device: {}. `memoryguard vault list VAULT` "
    "names their items.",
    "ignored_devices": "Ignored changes to the keys or members from: {}. If that is a device that you trust, "
    "compare `memoryguard vault device list` on both.",
}


def _outcome(result: Row) -> Iterator[str]:
    yield f"Revisions received: {result['received']:,}; sent: {result['sent']:,}."
    if result["remote_rolled_back"]:
        yield (
            "The remote was rolled back or cut short. Nothing was deleted here, and what this device has was "
            "put back. Sync the other devices too."
        )
    if result["remote_altered"]:
        yield f"Files that were altered on the remote, and not trusted: {result['remote_altered']:,}."
    for finding, sentence in _FINDINGS.items():
        names = [
            each if isinstance(each, str) else f"{each['name']} ({each['id']})" for each in result[finding]
        ]
        if names:
            yield sentence.format(", ".join(names))


DEVICE = click.Group(
    "device", [request, approve, list_devices, revoke], help="Use the vault on several machines."
)
