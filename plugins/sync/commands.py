"""`memoryguard sync`."""

import click

from memoryguard_hooks import Context, command, show
from memoryguard_hooks.cli.asking import ask, may_ask, preview_option, yes_option
from memoryguard_hooks.cli.output import table
from memoryguard_hooks.cli.tasks import progress_bar
from memoryguard_hooks.storage.tables import Row
from memoryguard_hooks.text.times import local


@command("setup")
@click.argument("url")
@click.option(
    "--keep-local", metavar="PROJECT", multiple=True, help="A name, id or folder that never leaves."
)
@preview_option
@yes_option
def setup(context: Context, url: str, keep_local: tuple[str, ...], preview: bool, yes: bool) -> None:
    """Sync through the private git repository at URL, which may be empty."""
    asked = may_ask(yes) and not preview
    if asked:
        plan = context.call("sync_setup", url=url, keep_local=keep_local, preview=True)
        ask(_plan(plan), "Is that repository private, and may these leave?")
    with progress_bar(context, "Syncing"):  # A first sync judges every arrival.
        result = context.call("sync_setup", url=url, keep_local=keep_local, preview=preview)
    show(result, *([] if asked else _plan(result)), *([] if preview else _outcome(result)))


@command("now")
def now(context: Context) -> None:
    """Sync at once. It also runs by itself, after changes and at a session's start."""
    result = context.call("sync_now")
    show(result, *_outcome(result))


@command("status")
def status(context: Context) -> None:
    """Show when this machine last synced, and what does not sync."""
    found = context.call("sync_status")
    if not found["on"]:
        return show(found, "Sync is off. To start: memoryguard sync setup URL")
    last = local(found["synced_at"]) if found["synced_at"] else "never"
    return show(
        found,
        f"Remote: {found['url']}",
        f"Last synced: {last}. Changed here since: {found['waiting']}.",
        f"Failing since {local(found['failing_since'])}. {found['error']}" if found["error"] else "",
        _projects(found),
        *_left(found),
        _undo(found["last_session_id"], "the last sync that changed anything here"),
    )


@command("keep-local")
@click.argument("project", default=".")
@click.option("--no-longer", is_flag=True, help="Let it sync again.")
def keep_local(context: Context, project: str, no_longer: bool) -> None:
    """Keep a project, or this one, out of sync in both directions."""
    result = context.call("sync_keep_local", project=project, local=not no_longer)
    there = f"The remote keeps the {result['already_there']} of its memories that it has already."
    said = "syncs again" if no_longer else "stays on this machine"
    show(result, f"{result['project']} {said}.", there * bool(result["already_there"] and not no_longer))


@command("forget-history")
@yes_option
def forget_history(context: Context, yes: bool) -> None:
    """Sync, and replace the remote's history by one commit, so that purged text is in none."""
    if may_ask(yes):
        click.confirm("The remote will lose every earlier version, for good. Go on?", abort=True, err=True)
    result = context.call("sync_now", forget_history=True)
    show(
        result,
        *_outcome(result),
        "The remote's history is now one commit. The old ones last there until it runs `git gc --prune=now`; "
        "at a forge, ask its support, or make a new repository. Change any secret that was in them.",
    )


@command("off")
def off(context: Context) -> None:
    """Stop syncing this machine."""
    show(context.call("sync_off"), "Sync is off. Every memory stays here, and the remote is as it was.")


def _plan(plan: Row) -> list[str]:
    return [
        f"These go to {plan['url']}, unencrypted, and so will those of any new project:",
        _projects(plan),
        f"{plan['never']} To keep a project here: memoryguard sync keep-local PROJECT",
        f"The remote has {plan['there']} memories. They come here, rules and their checks too."
        * bool(plan["there"]),
    ]


def _projects(found: Row) -> str:
    rows = [
        (each["name"], each["memories"], each["rules"], f"No: {each['stays']}" if each["stays"] else "Yes")
        for each in found["projects"]
    ]
    return table(("Project", "Memories", "Of them rules", "Syncs"), rows, "There are no memories here yet.")


def _outcome(result: Row) -> list[str]:
    counts = ", ".join(f"{name}: {count}" for name, count in result["counts"].items() if count)
    return [
        f"Synced ({counts or 'nothing new'}).",
        *result["notes"],
        *_left(result),
        _undo(result["session_id"], "it"),
    ]


def _left(result: Row) -> list[str]:
    return [
        *(f"{each['file']} in the remote is left alone. {each['reason']}" for each in result["problems"]),
        *(f"{each['memory_id']} is not sent. {each['reason']}" for each in result["withheld"]),
    ]


def _undo(session: str | None, what: str) -> str:
    return f"To undo {what}: memoryguard undo --session {session}" if session else ""


sync = click.Group(
    "sync",
    [setup, now, status, keep_local, forget_history, off],
    help="Keep your machines' memories the same, through git.",
)
