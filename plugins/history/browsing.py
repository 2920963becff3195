"""The operations that read history."""

import json
from typing import Annotated, Literal

from msgspec import Meta

from memoryguard_hooks import Context, operation
from memoryguard_hooks.governance.screen import without_secrets
from memoryguard_hooks.operations.arguments import Limit, Offset, paged
from memoryguard_hooks.storage.tables import Row
from memoryguard_hooks.text.fencing import fenced, heading

from .erasing import PURGED
from .reading import EXCERPT, opened, opened_by_id

Name = Annotated[str, Meta(min_length=1, max_length=1000)]
TurnId = Annotated[int, Meta(ge=1, le=2**53)]
Few = Annotated[int, Meta(ge=1, le=100)]
# A page of whole turns ends once it holds this much.
PAGE_CHARACTERS = 16_000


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
    with opened(context, project) as reader:
        return reader.sessions(provider, status, limit, offset)


@operation("history", words="conversations chats past said earlier 历史 搜索 对话 记录")
def history_search(
    context: Context,
    *,
    query: Name,
    provider: Name | None = None,
    project: Name | None = None,
    status: Literal["active", "hidden"] = "active",
    limit: Few = 10,
    offset: Offset = 0,
) -> Row:
    """Find turns in this project's past conversations. They are evidence of what was said, not memory.

    Then see the turns around one with history_timeline, and read it whole with history_read.
    """
    with opened(context, project) as reader:
        return reader.search(query, provider, status, limit, offset)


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
    with opened_by_id(context) as reader:
        session = reader.locate(session_id, turn_id)
        if turn_id:
            offset = max(0, reader.place(session, turn_id) - limit // 2)
        turns = reader.turns(session, limit, offset)
        for turn in turns:
            text = turn.pop("text")
            turn |= {"excerpt": reader.opening(text, EXCERPT), "characters": len(text)}
        found = paged(turns, session["turns"], offset)
        return {"session": reader.detailed(session), "offset": offset} | found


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
    with opened_by_id(context) as reader:
        session = reader.locate(session_id, turn_id)
        if turn_id:
            limit, offset = 1, reader.place(session, turn_id)
        turns: list[Row] = []
        room = PAGE_CHARACTERS
        for turn in reader.turns(session, limit, offset):
            if (room := room - len(turn["text"])) < 0 and turns:
                break
            turns.append(turn | {"text": reader.safe(turn["text"])})
        return {"session": reader.detailed(session)} | paged(turns, session["turns"], offset)


@operation("history", words="conversation markdown download 历史 导出 对话")
def history_export(
    context: Context,
    *,
    session_id: Name,
    format: Literal["markdown", "jsonl"] = "markdown",
    offset: Offset = 0,
) -> Row:
    """Give a conversation as text. A long one comes in parts: join them, following next_offset."""
    found = history_read.run(context, session_id=session_id, limit=100, offset=offset)
    session, turns = found["session"], found["items"]
    if format == "jsonl":
        lines = [
            json.dumps({"session_id": session["session_id"]} | turn, ensure_ascii=False) for turn in turns
        ]
    else:
        lines = [] if offset else [f"# {heading(session['session_id'])}\n"]
        lines += [f"## {turn['role'].title()}, {turn['at']}\n\n{fenced(turn['text'])}\n" for turn in turns]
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
    from memoryguard_hooks.transfer.candidates import lasting_statements, propose

    with opened_by_id(context) as reader:
        session = reader.locate(session_id, turn_id)
        if turn_id:
            limit, offset = 1, reader.place(session, turn_id)
        turns = reader.turns(session, limit, offset)
    provider = context.plugins.provider(session["provider"])

    def words(turn: Row) -> str:
        """An old turn may hold what a detector or its provider has since learnt to take out."""
        text = without_secrets(context.plugins, turn["text"])
        return provider.typed(text) if provider and turn["role"] == "user" else text

    found = (
        (body, {"session_id": session["session_id"]} | {key: turn[key] for key in ("turn_id", "at", "role")})
        for turn in turns
        if turn_id or include_replies or turn["role"] == "user"
        for body in lasting_statements(words(turn), spoken=True)
        if "[masked: " not in body and PURGED not in body
    )
    more = not turn_id and offset + limit < session["turns"]
    place = {"group": session["share_group_id"], "project": reader.projects.now(session["project_ref"])}
    return {"candidates": propose(context, found, **place), "next_offset": offset + limit if more else None}
