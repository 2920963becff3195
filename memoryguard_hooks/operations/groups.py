"""Agents and the groups that they share memory in."""

import re

from ..catalog import operation
from ..context import OPERATOR, Context
from ..errors import MemoryGuardError
from ..governance.ledger import deciding
from ..memory.bindings import SHARED
from ..storage import tables
from ..storage.tables import Row

_NAME = re.compile(r"\w[\w.-]{0,63}")


@operation("bindings", words="agents 绑定 代理 列出")
def binding_list(context: Context) -> list[Row]:
    """List the agents in your group; the user sees all of them."""
    bound = tables.select(context.db, "bindings", "1 ORDER BY agent_instance_id")
    return [row for row in bound if context.caller.operator or row["share_group_id"] == context.group]


@operation("bindings", words="分组 共享组")
def resolve_group(context: Context) -> Row:
    """Name your group and its members."""
    members = [
        row["agent_instance_id"]
        for row in binding_list.run(context)
        if row["share_group_id"] == context.group
    ]
    return {"agent_instance_id": context.caller.agent, "share_group_id": context.group, "members": members}


@operation("bindings", changes=True, operator=True)
def binding_create(
    context: Context, *, agent_instance_id: str, share_group_id: str | None = None, provider: str = ""
) -> Row:
    """Bind an agent to a group. By default a bound agent stays put, and a new one joins the shared group."""
    for whose, name in (("An agent's", agent_instance_id), ("A group's", share_group_id)):
        if name is not None and not _NAME.fullmatch(name):
            raise MemoryGuardError(
                "invalid_argument",
                f"{whose} name is up to 64 letters, digits, dots or dashes, a letter or digit first.",
            )
    if agent_instance_id == OPERATOR:
        raise MemoryGuardError("invalid_argument", f'"{OPERATOR}" is the name of the user. Choose another.')
    with context.db.transaction():
        current = tables.load(context.db, "bindings", agent_instance_id) or {}
        binding = {
            "agent_instance_id": agent_instance_id,
            "provider": provider or current.get("provider", agent_instance_id),
            "share_group_id": share_group_id or current.get("share_group_id") or SHARED,
        }
        if binding == current:
            return {**binding, "decision_id": None}
        with deciding(context, "binding_create") as decision:
            decision.put("bindings", binding)
            decision.explain("bound", f"Bound {agent_instance_id} to the group {binding['share_group_id']}.")
    return {**binding, "decision_id": decision.id}


@operation("bindings", changes=True, operator=True)
def binding_remove(context: Context, *, agent_instance_id: str) -> Row:
    """Cut an agent off from memory. What it wrote stays."""
    with deciding(context, "binding_remove") as decision:
        binding = tables.load(context.db, "bindings", agent_instance_id)
        if not binding:
            raise MemoryGuardError(
                "agent_not_bound", "No agent has that name. See `memoryguard groups list`."
            )
        binding = decision.put("bindings", {**binding, "share_group_id": None})
        decision.explain("unbound", f"Unbound {agent_instance_id}.")
    return {**binding, "decision_id": decision.id}
