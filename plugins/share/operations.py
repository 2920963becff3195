"""Sharing's operations. All are the user's alone."""

from pathlib import Path

from memoryguard_hooks import Context, MemoryGuardError, operation
from memoryguard_hooks.memory import records, team
from memoryguard_hooks.storage.tables import Row

from . import watching
from .watching import FOLDER


@operation("share", changes=True, operator=True)
def share_add(
    context: Context,
    *,
    memory_ids: tuple[str, ...] = (),
    everything: bool = False,
    overwrite: bool = False,
    preview: bool = False,
) -> Row:
    """Write memories of this project into its repository's folder, for the user to commit."""
    from . import giving, state

    root = _root(context)
    if bool(memory_ids) == everything:
        raise MemoryGuardError("invalid_argument", "Give the ids of the memories to share, or else --all.")
    chosen = [records.get(context, each) for each in dict.fromkeys(memory_ids)] or giving.everything(context)
    giver = giving.Giver(context, root, overwrite=overwrite, named=not everything)
    items = [giver.plan(record) for record in chosen]
    refused = [f"{each['memory_id']}: {each['reason']}" for each in items if each["outcome"] == "refused"]
    if refused and not everything:
        raise MemoryGuardError("invalid_argument", f"Nothing was shared. {' '.join(refused[:5])}")
    if not preview and context.project:
        with context.db.transaction():  # So that a purge knows that there are copies.
            state.save_consent(context.db, context.project, state.consent(context.db, context.project))
        for record, item in zip(chosen, items, strict=True):
            giver.give(record, item)
    return {"items": items, "warnings": _warnings(context, root)}


@operation("share", changes=True, operator=True)
def share_remove(context: Context, *, memory_ids: tuple[str, ...]) -> Row:
    """Delete files from the folder, by their names or their ids. The user's own memories stay."""
    from . import giving

    root = _root(context)
    paths = list(dict.fromkeys(giving.file_of(context, root, each) for each in memory_ids))
    for path in paths:
        giving.remove(path)
    watching.keep_up(context)
    return {
        "files": [path.relative_to(root).as_posix() for path in paths],
        "warnings": _warnings(context, root),
    }


@operation("share", operator=True)
def share_status(context: Context) -> Row:
    """List this checkout's shared files: who shared each, and whether it is served or waits."""
    from . import following, git, reporting

    root = _root(context, to_change=False)
    judge = following.follow(context, root, afresh=True) if watching.answer(context) == "yes" else None
    items = reporting.survey(context, root, judge)
    if unsigned := [each for each in items if "body" in each and not each["shared_by"]]:
        authors = git.authors(root)
        for each in unsigned:
            each["shared_by"] = authors.get(each["file"])
    return {
        "folder": watching.folder(root),
        "accepted": watching.answer(context) == "yes",
        "items": items,
        "waiting": len(reporting.waiting(items)),
        "shown": reporting.mark(items),
        "warnings": _warnings(context, root),
    }


@operation("share", changes=True, operator=True)
def share_accept(context: Context, *, shown: str | None = None) -> Row:
    """Say yes to the folder's notes, and to its rules as they now read. `shown` comes from share_status."""
    from . import reporting, state

    root = _root(context)
    if not watching.listing(root) and not reporting.survey(context, root):
        raise MemoryGuardError(
            "share_failed", f"This checkout has no memories in {FOLDER}. Pull, or switch branches."
        )
    context.project = project = context.require_project()
    items = reporting.survey(context, root)
    if shown not in (None, reporting.mark(items)):
        raise MemoryGuardError(
            "revision_conflict",
            "Nothing was accepted: the files have changed since you saw them. Look again.",
        )
    accepted = reporting.waiting(items)
    with context.db.transaction():
        agreed = [
            *state.consent(context.db, watching.answered_for(context)).rules,
            *(each["terms"] for each in accepted if each["rule"]),
        ]
        state.save_consent(context.db, project, state.Consent("yes", list(dict.fromkeys(agreed))))
    status = share_status.run(context)
    served = {each["file"] for each in status["items"] if each["state"] == "served"}
    return dict(status, newly_accepted=[each for each in accepted if each["file"] in served])


@operation("share", changes=True, operator=True)
def share_off(context: Context) -> Row:
    """Take back every yes to this project's folder, in all its checkouts. The files stay."""
    from . import following, state

    _root(context, to_change=False)
    project = context.require_project()
    holding = """SELECT DISTINCT place FROM copies JOIN memories USING (memory_id)
        WHERE project_ref = ? AND instr(place, ?) = 1"""
    with following.alone(context), context.db.transaction():
        state.save_consent(context.db, project, state.Consent("no"))
        for (place,) in context.db.run(holding, (project, team.PLACES)):
            following.forget(context, place)
    return {"accepted": False}


@operation("share", changes=True, operator=True)
def share_agents_md(context: Context, *, remove: bool = False, preview: bool = False) -> Row:
    """Keep the folder's memories in a marked block of AGENTS.md, or take that block out."""
    from . import agents_md

    root = _root(context)
    text, (body, left_out) = agents_md.read(root), (None, []) if remove else _block(context, root)
    waiting = sum(each["state"] == "waiting" for each in left_out)
    if waiting and not preview:
        raise MemoryGuardError(
            "share_failed",
            f"Every agent would read the block at once, and {waiting} of the folder's memories wait for "
            "your yes. Run `memoryguard share accept` first.",
        )
    new = agents_md.changed(text, body)
    if new != text and not preview:
        agents_md.write(root, new)
    warnings = [
        f"{each['file']} is left out. {each['reason']}" for each in left_out if each["state"] == "problem"
    ]
    if len(new.encode()) > agents_md.READ_BY_CODEX:
        warnings.append("AGENTS.md is over 32 KiB, and by default Codex reads no more than that.")
    return {"file": str(Path(root, agents_md.NAME)), "changed": new != text, "warnings": warnings}


def _block(context: Context, root: str) -> tuple[str | None, list[Row]]:
    """What the block should hold, and the files that are not plainly served here."""
    from . import agents_md, giving, reporting

    items = [each for each in reporting.survey(context, root) if "ahead" not in each]
    usable = [each for each in items if "body" in each]
    found = list(filter(None, (giving.readable(root, each["file"].rpartition("/")[2]) for each in usable)))
    return agents_md.block(found) if found else None, [each for each in items if each["state"] != "served"]


def _root(context: Context, *, to_change: bool = True) -> str:
    if not context.checkout:
        raise MemoryGuardError("project_required", "No project is open. Run this in the project's folder.")
    if to_change and watching.is_linked(context.checkout.root):
        raise MemoryGuardError("share_failed", _LINKED)
    return context.checkout.root


_LINKED = f"{FOLDER} is reached through a symbolic link, so it is left alone. Make it a plain folder."


def _warnings(context: Context, root: str) -> list[str]:
    from memoryguard_hooks.system.errors import tolerated

    from . import agents_md, git

    if watching.is_linked(root):
        return [_LINKED]
    found = []
    if not (context.checkout and context.checkout.git_directory):
        found.append("This project is not in git, so nothing carries the folder to a teammate.")
    elif line := git.ignored_by(root):
        found.append(
            f"Git ignores {FOLDER} ({line}), so new files there reach nobody. To keep ignoring the rest of "
            f".memoryguard, where agent-memguard has its databases, write `.memoryguard/*` in place of that "
            f"line, and then `!{FOLDER}/`."
        )
    with tolerated("share_failed"):
        text = agents_md.read(root)
        if agents_md.has_block(text) and agents_md.changed(text, _block(context, root)[0]) != text:
            found.append("The block in AGENTS.md is out of date. To renew it: memoryguard share agents-md")
    return found
