"""History's operations. The server imports this at start, so the archive loads only when one is called."""

from contextlib import AbstractContextManager, nullcontext, suppress
from typing import TYPE_CHECKING, Annotated, Literal

from msgspec import Meta

from memoryguard_hooks import Context, MemoryGuardError, operation
from memoryguard_hooks.kit import Limit, Offset, Row, timestamp

from .switches import ARCHIVE, BY_PROJECT, RETENTION

if TYPE_CHECKING:
    from .reading import Reader

Name = Annotated[str, Meta(min_length=1, max_length=1000)]
TurnId = Annotated[int, Meta(ge=1, le=2**53)]
Few = Annotated[int, Meta(ge=1, le=100)]
# A page of whole turns ends once it holds this much.
PAGE_CHARACTERS = 16_000


def _opened(context: Context, project: str | None = None) -> AbstractContextManager["Reader"]:
    from .reading import opened

    return opened(context, project)


def _by_id(context: Context) -> AbstractContextManager["Reader"]:
    """An operator may name a conversation of any project."""
    return _opened(context, "all" if context.caller.operator else None)


@operation("history", words="conversations chats past 历史 会话 对话 列表")
def history_list_sessions(
    context: Context,
    *,
    provider: Name | None = None,
    project: Name | None = None,
    status: Literal["active", "hidden"] = "active",
    limit: Few = 20,
    offset: Offset = 0,
) -> Row:
    """List this project's archived conversations, latest first. Only the user may name another project."""
    with _opened(context, project) as reader:
        return reader.sessions(provider, status, limit, offset)


@operation("history", words="conversations chats past said earlier 历史 搜索 对话 记录")
def history_search(
    context: Context,
    *,
    query: Name,
    provider: Name | None = None,
    project: Name | None = None,
    limit: Few = 10,
    offset: Offset = 0,
) -> Row:
    """Find turns in this project's past conversations. They are evidence of what was said, not memory.

    Then see the turns around one with history_timeline, and read it whole with history_read.
    """
    with _opened(context, project) as reader:
        return reader.search(query, provider, limit, offset)


@operation("history", words="conversation around before after 历史 时间线 上下文")
def history_timeline(
    context: Context,
    *,
    session_id: Name | None = None,
    turn_id: TurnId | None = None,
    limit: Few = 11,
    offset: Offset = 0,
) -> Row:
    """List short excerpts of the turns around turn_id, or of a conversation from offset on."""
    from .reading import EXCERPT, excerpt, paged

    with _by_id(context) as reader:
        session = reader.locate(session_id, turn_id)
        if turn_id:
            offset = max(0, reader.place(session, turn_id) - limit // 2)
        turns = reader.turns(session, limit, offset)
        for turn in turns:
            text = turn.pop("text")
            turn |= {"excerpt": reader.safe(excerpt(text, EXCERPT)), "characters": len(text)}
        return {"session": reader.described(session), "offset": offset} | paged(
            turns, session["turns"], offset
        )


@operation("history", words="conversation turn transcript 历史 读取 对话 原文")
def history_read(
    context: Context,
    *,
    session_id: Name | None = None,
    turn_id: TurnId | None = None,
    limit: Limit = 20,
    offset: Offset = 0,
) -> Row:
    """Read one turn in full, or a page of a conversation's turns."""
    from .reading import paged

    with _by_id(context) as reader:
        session = reader.locate(session_id, turn_id)
        if turn_id:
            limit, offset = 1, reader.place(session, turn_id)
        turns: list[Row] = []
        room = PAGE_CHARACTERS
        for turn in reader.turns(session, limit, offset):
            if (room := room - len(turn["text"])) < 0 and turns:
                break
            turns.append(turn | {"text": reader.safe(turn["text"])})
        return {"session": reader.described(session)} | paged(turns, session["turns"], offset)


@operation("history", words="conversation markdown download 历史 导出 对话")
def history_export(
    context: Context,
    *,
    session_id: Name,
    format: Literal["markdown", "jsonl"] = "markdown",
    offset: Offset = 0,
) -> Row:
    """Give a conversation as text. A long one comes in parts: join them, following next_offset."""
    import json

    found = history_read.run(context, session_id=session_id, limit=100, offset=offset)
    session, turns = found["session"], found["items"]
    if format == "jsonl":
        lines = [
            json.dumps({"session_id": session["session_id"]} | turn, ensure_ascii=False) for turn in turns
        ]
    else:
        lines = [] if offset else [f"# {session['session_id']}\n"]
        lines += [f"## {turn['role'].title()}, {turn['at']}\n\n{turn['text']}\n" for turn in turns]
    text = "".join(f"{line}\n" for line in lines)
    return {"session_id": session["session_id"], "text": text, "next_offset": found["next_offset"]}


@operation("history", words="conversation candidates memories 历史 提取 候选 预览")
def history_extract_preview(
    context: Context,
    *,
    session_id: Name | None = None,
    turn_id: TurnId | None = None,
    include_replies: bool = False,
    limit: Limit = 200,
    offset: Offset = 0,
) -> Row:
    """Preview lasting statements in what the user said, each with its evidence. Nothing is written:
    accept_candidates saves the chosen ones. limit and offset count turns.
    """
    from memoryguard_hooks.kit import lasting_statements, propose

    from .erasing import PURGED
    from .reading import EXCERPT, excerpt

    with _by_id(context) as reader:
        session = reader.locate(session_id, turn_id)
        if reader.projects.now(session["project_ref"]) not in (context.project, ""):
            raise MemoryGuardError(
                "project_required",
                "That conversation belongs to another project, and candidates are saved to the open one. "
                "Do this in its project's folder.",
            )
        if turn_id:
            limit, offset = 1, reader.place(session, turn_id)
        turns = reader.turns(session, limit, offset)
    found = (
        (
            body,
            {"session_id": session["session_id"], "excerpt": excerpt(turn["text"], EXCERPT, [body[:40]])}
            | {key: turn[key] for key in ("turn_id", "at", "role")},
        )
        for turn in turns
        if turn_id or include_replies or turn["role"] == "user"
        for body in lasting_statements(turn["text"], spoken=True)
        if "[masked: " not in body and PURGED not in body
    )
    more = not turn_id and offset + limit < session["turns"]
    return {"candidates": propose(context, found), "next_offset": offset + limit if more else None}


@operation("history", changes=True, words="conversation forget remove hide 历史 删除 对话")
def history_delete(context: Context, *, session_id: Name) -> Row:
    """Delete a conversation from the archive. An agent can only hide its own, until the user's sweep."""
    from . import erasing

    with _by_id(context) as reader:
        session, operator = reader.session(session_id), context.caller.operator
        if operator:
            erasing.delete(reader.archive, session["session_id"])
        elif session["provider"] == context.caller.agent:
            erasing.set_hidden(reader.archive, session, True)
        else:
            raise MemoryGuardError(
                "admin_scope_required",
                "That conversation is another agent's. The user can run `memoryguard history delete`.",
            )
    status = "deleted" if operator else "hidden"
    return {"session_id": session["session_id"], "status": status, "turns": session["turns"]}


@operation("history", changes=True, operator=True, words="conversation unhide 历史 恢复")
def history_restore(context: Context, *, session_id: Name) -> Row:
    """Bring back a conversation that an agent hid."""
    from . import erasing

    with _by_id(context) as reader:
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
    from . import erasing
    from .archive import Archive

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
    from . import erasing
    from .archive import Archive

    with Archive(context) as archive:
        return {"expired": erasing.expire(archive)}


@operation("history", changes=True, operator=True, words="archiving on off 历史 开关 存档")
def history_switch(context: Context, *, on: bool, project: Name = "all") -> Row:
    """Switch archiving on or off for one project, or for all. What is said while it is off stays out."""
    from memoryguard_hooks.kit import Projects

    from .archive import Archive

    settings = context.settings
    project = project if project == "all" else Projects(context).require(project)
    # A damaged archive must not keep anyone from switching it off.
    with Archive(context) as archive, nullcontext() if on else suppress(MemoryGuardError):
        archive.db.run("INSERT INTO switches VALUES (?, ?, ?)", (timestamp(), project, on))
    if project != "all":
        settings.set(BY_PROJECT, settings[BY_PROJECT] | {project: on})
    else:
        settings.set(ARCHIVE, on)
        if not on:  # "Off" means everywhere, while "on" leaves a private project private.
            settings.set(BY_PROJECT, {each: False for each, kept in settings[BY_PROJECT].items() if not kept})
    return dict(history_status.run(context))


@operation("history", operator=True, words="archiving size 历史 状态")
def history_status(context: Context) -> Row:
    """Say whether archiving is on, for how long turns are kept, and how much the archive holds."""
    from memoryguard_hooks.kit import Projects

    with _opened(context, "all") as reader:
        (counts,) = reader.db.run(
            """SELECT count(*) FILTER (WHERE status = 'active') AS sessions, total(turns) AS turns,
            count(*) FILTER (WHERE status = 'hidden') AS hidden FROM sessions"""
        )
        switches, projects = context.settings[BY_PROJECT], Projects(context)
        return dict(counts) | {
            "turns": int(counts["turns"]),
            "on": reader.archive.is_on(""),
            "on_here": reader.archive.is_on(context.workspace),
            "by_project": [projects.describe(project) | {"on": bool(on)} for project, on in switches.items()],
            "retention_days": context.settings[RETENTION],
        }


OPERATIONS = [
    *(history_list_sessions, history_search, history_timeline, history_read, history_export),
    *(history_extract_preview, history_delete, history_restore),
    *(history_import, history_expire, history_switch, history_status),
]
