"""Importing from another memory MCP server. What it holds is previewed as candidates, like any other find."""

from typing import Annotated, Any, Literal

from msgspec import Meta

from memoryguard_hooks import Context, MemoryGuardError, operation
from memoryguard_hooks.storage.tables import Row, new_id

MAX_STATEMENTS = 10_000
_MAX_CHARACTERS = 16_000
_BATCH = 200


@operation("sources", words="other servers configs 外部 其他 服务器 列出")
def external_mcp_list(context: Context) -> Row:
    """Name the other MCP servers in the hosts' configs. Their arguments and variables are never shown."""
    from memoryguard_hooks.install.servers import configured

    servers, problems = configured(context)
    return {"items": [server.shown(context) for server in servers], "problems": problems}


@operation("sources", changes=True, operator=True)
def external_mcp_import(
    context: Context,
    *,
    server: str | None = None,
    file: str | None = None,
    tool: str | None = None,
    arguments: dict[str, Any] | None = None,
    candidate_ids: Annotated[list[str], Meta(min_length=1, max_length=MAX_STATEMENTS)] | None = None,
    scope: Literal["project", "user"] | None = None,
) -> Row:
    """Start a configured server and preview its memories; then, given candidate_ids, write those."""
    if candidate_ids:
        return _write(context, candidate_ids, scope)
    if not server:
        raise MemoryGuardError("invalid_argument", "Name a server to preview. external_mcp_list has them.")
    from memoryguard_hooks.install.servers import named
    from memoryguard_hooks.transfer.candidates import propose

    from .client import fetch

    tool, statements = fetch(context, named(context, server, file), tool, arguments or {})
    if len(statements) > MAX_STATEMENTS:
        raise MemoryGuardError(
            "import_invalid",
            f"{server} gave {len(statements):,} statements, over {MAX_STATEMENTS:,}. Ask for a part of them "
            "with a tool (--tool) and its arguments.",
        )
    found = [(body, {"server": server, "tool": tool}) for body in statements if len(body) <= _MAX_CHARACTERS]
    candidates = [
        each for at in range(0, len(found), _BATCH) for each in propose(context, found[at : at + _BATCH])
    ]
    left_out = {"flagged": len(found) - len(candidates), "too_long": len(statements) - len(found)}
    return {"preview": True, "server": server, "tool": tool, "candidates": candidates, "left_out": left_out}


def _write(context: Context, candidate_ids: list[str], scope: str | None) -> Row:
    # One session id for all its decisions, so that one undo takes the whole import back.
    context.caller = context.caller._replace(session=new_id("i"))
    written: list[Row] = []
    for at in range(0, len(candidate_ids), _BATCH):
        written += context.call(
            "accept_candidates", candidate_ids=candidate_ids[at : at + _BATCH], scope=scope
        )
        context.progress(len(written), len(candidate_ids))
    return {"preview": False, "written": written, "session_id": context.caller.session}
