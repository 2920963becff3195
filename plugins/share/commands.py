"""`memoryguard share`."""

import click

from memoryguard_hooks import Context, MemoryGuardError, command, show
from memoryguard_hooks.cli.asking import ask, may_ask, preview_option, yes_option
from memoryguard_hooks.cli.output import table
from memoryguard_hooks.storage.tables import Row

from .watching import FOLDER

_STATES = {"served": "served", "own": "yours", "repeat": "repeat", "waiting": "waits", "ended": "not in use"}
_COMMIT = "Nothing is committed. Review and commit the changes as you do code."


@command("add")
@click.argument("ids", nargs=-1)
@click.option("--all", "everything", is_flag=True, help="Every memory and rule of this project.")
@click.option("--overwrite", is_flag=True, help="Replace a file that somebody else has changed.")
@preview_option
@yes_option
def add(
    context: Context, ids: tuple[str, ...], everything: bool, overwrite: bool, preview: bool, yes: bool
) -> None:
    """Write memories of this project into its repository, for you to commit."""
    if everything and not (ids or preview) and may_ask(yes):
        plan = context.call("share_add", everything=True, overwrite=overwrite, preview=True)
        if ids := tuple(each["memory_id"] for each in plan["items"] if _changes(each)):
            ask(_given(plan), "May everybody with this repository read these?")
            everything = False
    result = context.call(
        "share_add", memory_ids=ids, everything=everything, overwrite=overwrite, preview=preview
    )
    ending = "Nothing was written." if preview or not any(map(_changes, result["items"])) else _COMMIT
    show(result, *_given(result), ending, *result["warnings"])


@command("remove")
@click.argument("ids", nargs=-1, required=True)
@yes_option
def remove(context: Context, ids: tuple[str, ...], yes: bool) -> None:
    """Delete shared files, by id or by name. Your own memories stay."""
    result = context.call("share_remove", memory_ids=ids)
    removed = [f"Deleted {file}." for file in result["files"]]
    show(result, *removed, f"{_COMMIT} Git's history keeps the text.", *result["warnings"])


@command("status")
def status(context: Context) -> None:
    """Show what the repository shares, who shared it, and what waits for your yes."""
    found = context.call("share_status")
    rows = [
        (
            _id(each),
            _STATES[each["state"]],
            "rule" if each["rule"] else "note",
            each["shared_by"] or "",
            each["body"],
        )
        for each in found["items"]
        if "body" in each
    ]
    empty = "" if found["items"] else f"Nothing is shared in {FOLDER}. To start: memoryguard share add ID"
    show(
        found,
        table(("Id or file", "State", "Is", "Shared by", "Text"), rows, empty),
        *_remarks(found),
        f"To see and accept what waits ({found['waiting']}): memoryguard share accept"
        * bool(found["waiting"]),
    )


@command("accept")
@preview_option
@yes_option
def accept(context: Context, preview: bool, yes: bool) -> None:
    """Use the team's notes from now on, and its rules as they now read."""
    shown = None
    if preview or may_ask(yes):
        found = context.call("share_status")
        shown, lines = (
            found["shown"],
            _offered([each for each in found["items"] if each["state"] == "waiting"]),
        )
        if preview:
            return show(found, *lines, *_remarks(found), "Nothing was accepted.")
        if found["waiting"] or (found["items"] and not found["accepted"]):
            ask(lines, "Use these rules, and the folder's notes now and as they change?")
    result = context.call("share_accept", shown=shown)
    served = [each["rule"] for each in result["items"] if each["state"] == "served"]
    return show(
        result,
        *([] if shown else _offered([each for each in result["newly_accepted"] if each["rule"]])),
        f"Accepted. From the team, agents here get rules: {sum(served)}, notes: {len(served) - sum(served)}.",
        "Notes now follow the checkout, and a new or changed rule asks again. To stop: memoryguard share off",
        *_remarks(result),
    )


@command("off")
def off(context: Context) -> None:
    """Stop using the team's memories in this project, and stop being asked."""
    show(
        context.call("share_off"),
        "Agents get nothing from this project's folder. Its files are as they were.",
    )


@command("agents-md")
@click.option("--check", is_flag=True, help="Change nothing, and fail if the block is out of date.")
@click.option("--remove", is_flag=True, help="Take the block out.")
@yes_option
def agents_md(context: Context, check: bool, remove: bool, yes: bool) -> None:
    """Keep the shared memories in a block of AGENTS.md, for agents without MemoryGuard."""
    result = context.call("share_agents_md", remove=remove, preview=check)
    if check and result["changed"]:
        raise MemoryGuardError("share_failed", "AGENTS.md is out of date. Run `memoryguard share agents-md`.")
    said = f"Changed AGENTS.md. {_COMMIT}" if result["changed"] else "AGENTS.md needs no change."
    show(result, said, *result["warnings"])


def _changes(item: Row) -> bool:
    return item["outcome"] in ("added", "updated") or bool(item["replaces"])


def _given(result: Row) -> list[str]:
    lines = []
    for each in result["items"]:
        if each["outcome"] == "refused":
            lines.append(f"Not shared: {each['memory_id']}. {each['reason']}")
        else:
            lines.append(f"{each['outcome'].capitalize()}: {each['file']}: {_line(each['body'])}")
            lines += [f"  It replaces {file}." for file in each["replaces"]]
    return lines or ["This project has no memories of its own."]


def _offered(items: list[Row]) -> list[str]:
    """Notes by their openings, and then, next to the question, every rule in full."""
    lines = []
    for each in sorted(items, key=lambda item: item["rule"]):
        who = f" from {each['shared_by']}" if each["shared_by"] else ""
        if not each["rule"]:
            lines.append(f"Note{who}: {_line(each['body'])[:200]}")
            continue
        lines += [f"Rule{who}, in {each['file']}:", f"  {_line(each['body'])}", *_stops(each)]
        lines += [f"  It ends at {each['expires_at']}."] * bool(each["expires_at"])
        if old := each.get("meanwhile"):
            lines += [f"  In place of: {_line(old['body'])}", *(f"  {line}" for line in _stops(old))]
    return lines


def _stops(rule: Row) -> list[str]:
    return [f"  It {each['verb']} {each['what']}." for each in rule["stops"]] or ["  It stops no calls."]


def _remarks(found: Row) -> list[str]:
    lines = []
    for each in found["items"]:
        disputes = ", ".join(each.get("conflicts_with", []))
        said = [
            "It is left alone." * (each["state"] == "problem"),
            "This branch lacks it, so it comes from the default branch." * ("ahead" in each),
            each["reason"],
            "Meanwhile its last version stays in use." * ("meanwhile" in each),
            f"It disagrees with {disputes}: see `memoryguard conflicts list`." * bool(disputes),
            each.get("behind"),
        ]
        lines += [f"{each['file']}: {' '.join(filter(None, said))}"] * any(said)
    return [*lines, *found["warnings"]]


def _id(item: Row) -> str:
    return str(item["memory_id"] or item["file"].rpartition("/")[2])


def _line(text: str) -> str:
    return " ".join(text.split())


share = click.Group(
    "share",
    [add, remove, status, accept, off, agents_md],
    help="Share memories with a team, in the repository.",
)
