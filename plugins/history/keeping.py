"""The operations that import, delete and switch archiving."""

from contextlib import nullcontext, suppress

from memoryguard_hooks import Context, MemoryGuardError, operation
from memoryguard_hooks.memory.linked import Projects
from memoryguard_hooks.storage.tables import Row

from . import ARCHIVE, BY_PROJECT, RETENTION, erasing, forks
from .archive import Archive
from .browsing import Name
from .reading import opened, opened_by_id


@operation("history", changes=True, words="conversation forget remove hide 历史 删除 对话")
def history_delete(context: Context, *, session_id: Name, expected_turns: int | None = None) -> Row:
    """Delete a conversation from the archive. An agent can only hide its own, until the user's sweep.

    `expected_turns` is how many the caller saw. The user's delete takes its parts in every group.
    """
    with opened_by_id(context) as reader:
        session, operator = reader.session(session_id), context.caller.operator
        if operator:  # This comes first, since it may add to the conversation itself.
            forks.read_unread(reader.archive, [part["session_id"] for part in reader.parts(session)])
        parts = reader.parts(session) if operator else [session]
        result = {"session_id": session["session_id"], "turns": sum(part["turns"] for part in parts)}
        if expected_turns not in (None, result["turns"]):
            raise MemoryGuardError(
                "revision_conflict",
                f"Nothing was deleted: that conversation now has {result['turns']} turns, not "
                f"{expected_turns}. Look at it again first.",
            )
        if operator:
            return result | {"status": "deleted"} | erasing.delete(reader.archive, session, parts)
        if session["provider"] != context.caller.agent:
            raise MemoryGuardError(
                "admin_scope_required",
                "That conversation is another agent's. The user can run `memoryguard history delete`.",
            )
        erasing.set_hidden(reader.archive, session, True)
    return result | {"status": "hidden"}


@operation("history", changes=True, operator=True, words="conversation unhide 历史 恢复")
def history_restore(context: Context, *, session_id: Name) -> Row:
    """Bring back a conversation that an agent hid."""
    with opened_by_id(context) as reader:
        session = reader.session(session_id)
        erasing.set_hidden(reader.archive, session, False)
    return {"session_id": session["session_id"], "status": "active", "turns": session["turns"]}


@operation("history", changes=True, operator=True, words="backfill transcripts 历史 导入")
def history_import(
    context: Context,
    *,
    provider: Name | None = None,
    paths: list[str] | None = None,
    folder: str = "",
    again: bool = False,
    background: bool = False,
) -> Row:
    """Archive what is new in the hosts' transcripts, or in one provider's at `paths`.

    `folder` is their project's, in place of the one they name. `again` reads them from the start.
    """
    with Archive(context) as archive:
        files = archive.files(provider, paths or ())
        if background:
            arguments = {"provider": provider, "paths": paths, "folder": folder, "again": again}
            return {"task": context.tasks.start(context, "history_import", arguments, "history")}
        erasing.expire(archive)
        hosts = [each for each in context.plugins.providers().values() if not provider and each.present()]
        unsupported = [each.name for each in hosts if not each.transcript_reader()]
        return archive.take_in(files, folder, again) | {"unsupported": unsupported}


@operation("history", changes=True, operator=True, words="retention 历史 过期 保留")
def history_expire(context: Context) -> Row:
    """Remove the turns that are older than history.retention_days."""
    with Archive(context) as archive:
        return {"expired": erasing.expire(archive)}


@operation("history", changes=True, operator=True, words="archiving on off 历史 开关 存档")
def history_switch(context: Context, *, on: bool, project: Name = "all") -> Row:
    """Switch archiving on or off for one project, or for all.

    While it is off, agents cannot read the archive, and what is said stays out of it for good.
    """
    settings = context.settings
    project = project if project == "all" else Projects(context).require(project)
    # A damaged archive must not keep anyone from switching it off.
    tolerance = nullcontext() if on else suppress(MemoryGuardError)
    with Archive(context) as archive:
        with tolerance:
            archive.switches.switch(project, on)
        if project != "all":
            settings.set(BY_PROJECT, settings[BY_PROJECT] | {project: on})
        else:
            settings.set(ARCHIVE, on)
            if not on:  # "Off" means everywhere, while "on" leaves a private project private.
                private = {each: False for each, kept in settings[BY_PROJECT].items() if not kept}
                settings.set(BY_PROJECT, private)
        with tolerance:
            archive.note_switch()
    return dict(history_status.run(context))


@operation("history", operator=True, words="archiving size 历史 状态")
def history_status(context: Context) -> Row:
    """Say whether archiving is on, for how long turns are kept, and how much the archive holds."""
    with opened(context, "all") as reader:
        (counts,) = reader.db.run(
            """SELECT count(*) FILTER (WHERE status = 'active') AS sessions, total(turns) AS turns,
            count(*) FILTER (WHERE status = 'hidden') AS hidden FROM sessions"""
        )
        switches, projects = context.settings[BY_PROJECT], Projects(context)
        return dict(counts) | {
            "turns": int(counts["turns"]),
            "on": reader.archive.switches.is_on(""),
            "on_here": reader.archive.switches.is_on(context.workspace),
            "by_project": [projects.describe(project) | {"on": bool(on)} for project, on in switches.items()],
            "retention_days": context.settings[RETENTION],
            "retention_as_of": reader.archive.clock.today,
            "clock_jumped": bool(reader.archive.clock.doubted),
        }
