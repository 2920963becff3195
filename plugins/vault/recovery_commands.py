"""`memoryguard vault backup`, `recover`, `recovery-code` and `rotate`."""

from pathlib import Path

import click

from memoryguard_hooks import Context, command, show

from . import access, inputs, private_files
from .device_commands import device_table
from .doors import KEEP_THE_CODE, NO_CODE, absolute, device_name, name_option, opened, ready
from .layout import Layout


@command("backup")
@click.argument("file", callback=absolute)
def backup(context: Context, file: Path) -> None:
    """Write every revision to FILE, as one new, encrypted archive."""
    from . import archive
    from .mirror import State

    private_files.check_new(file)
    with opened(context) as editor:
        result = archive.write(editor.owner, editor.db, file, State.load(editor.owner.layout).url)
    incomplete = ", ".join(result["incomplete"])
    show(
        result,
        f"Wrote {result['revisions']:,} revisions to {file} ({result['bytes']:,} bytes). It holds no grant.",
        "It opens with today's password, or with the recovery code."
        if result["opens_with_code"]
        else "It opens only with today's password. `memoryguard vault recovery-code` adds a code.",
        incomplete and f"Not whole, being damaged here or stored on another device: {incomplete}.",
    )


@command("recover")
@click.argument("file", required=False, type=click.Path(exists=True, dir_okay=False), callback=absolute)
@name_option
def recover(context: Context, file: Path | None, name: str | None) -> None:
    """Take in the archive FILE. With no FILE, the recovery code sets a new password here."""
    from . import recovering
    from .archive import Archive

    layout, name = Layout(context.home), device_name(name)
    asking = recovering.Asking(
        lambda: inputs.twice("New vault password"),
        lambda: inputs.hidden("Password of the vault here"),
        _are_own,
    )
    if file:
        with file.open("rb") as source:
            recovering.check_fits(layout, archive := Archive(source))
            typed = inputs.hidden("Archive's password, or recovery code")
            result = recovering.from_archive(layout, archive, typed, name, asking)
        done = (
            f"Verified {result['revisions']:,} revisions, and added {result['added']:,}. No grant was added."
        )
    else:
        result = recovering.from_folder(ready(context), inputs.hidden("Recovery code"), name, asking)
        done = "The vault has a new password, and this device new keys."
    show(
        result,
        done,
        device_table([each for each in result["devices"] if not each["revoked"]]),
        "First take in the latest work, by `memoryguard vault sync` or from your newest archive. Then end a "
        "lost device with `memoryguard vault device revoke`."
        if result["member"]
        else "Being no member, this device only reads. `memoryguard vault device request` asks to join, and "
        "`memoryguard vault recover` joins by the recovery code.",
    )


def _are_own(count: int) -> bool:
    question = f"Revisions were written here while this device was no member ({count:,}). Keep them? [Y/n]"
    return inputs.visible(question).strip().lower() in ("", "y", "yes")


@command("recovery-code")
def recovery_code(context: Context) -> None:
    """Make a recovery code, in the place of any earlier one."""
    from . import devices

    def announce(code: str, replaced: bool) -> None:
        show(
            {"recovery_code": code, "replaced": replaced},
            f"Recovery code: {code}",
            KEEP_THE_CODE,
            "The old code still opens old backups, but nothing that is written from now on."
            if replaced
            else "",
            "Earlier backups do not open with this one, so run `memoryguard vault backup` again.",
        )

    with opened(context) as editor:
        devices.replace_code(editor.owner, editor.db, announce)


@command("rotate")
def rotate(context: Context) -> None:
    """Make a new master key, new keys for this device, and a new password."""
    from . import devices
    from .key_file import Password

    with opened(context) as editor:
        owner = editor.owner
        owner.member()
        typed = inputs.twice("New vault password")
        is_same = Password.typed(typed, owner.password.stretching) == owner.password
        devices.rotate(owner, editor.db, Password.chosen(typed))
    grants = sum(not each.revoked_at for each in access.load(owner.layout).grants.values())
    has_code = bool(owner.members.codes())
    holders = [each for each in devices.listed(owner) if not each["revoked"]]
    show(
        {"grants_kept": grants, "recovery_code_kept": has_code, "password_changed": not is_same},
        "What is written from now on is under a new master key, which the old key.json does not open.",
        "You kept the password, so whoever knows it can open a later key.json or backup." if is_same else "",
        f"Grants ({grants}) keep working. If the backend's key may have leaked, disable and enable "
        "unattended access.",
        "The recovery code still opens everything. If it may have leaked, run `memoryguard vault "
        "recovery-code`."
        if has_code
        else NO_CODE,
        "Old backups still open with their password or code, and hold only what they held. Make a new one.",
        "These get the new key, so revoke any that is not yours. Run `memoryguard vault sync` here and then "
        f"on each device, or they go on with the old one.\n{device_table(holders)}"
        if len(holders) > 1 + has_code
        else "",
    )
