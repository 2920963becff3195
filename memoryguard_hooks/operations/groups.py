"""Agents and the groups that they share memory in."""

import re

from ..governance.ledger import deciding
from ..memory import bindings
from ..memory.context import OPERATOR, Context
from ..storage import tables
from ..storage.tables import Row
from ..system.errors import MemoryGuardError
from .catalog import operation

_NAME = re.compile(r"\w[\w.-]{0,63}")


@operation("bindings", words="agents 绑定 代理 列出")
def binding_list(context: Context) -> list[Row]:
    """List the agents in your group; the user sees all of them."""
    db = context.db
    if not context.caller.operator:
        return tables.select(
            db, "bindings", "share_group_id = ? ORDER BY agent_instance_id", (context.group,)
        )
    return [
        row | {"former_group": None if row["share_group_id"] else bindings.last_group(db, agent)}
        for agent in bindings.agents(db)
        for row in [_binding(context, agent)]
    ]


@operation("bindings", words="分组 共享组")
def resolve_group(context: Context) -> Row:
    """Name your group and its members."""
    members = [
        row["agent_instance_id"]
        for row in binding_list.run(context)
        if row["share_group_id"] == context.group
    ]
    return {"agent_instance_id": context.caller.agent, "share_group_id": context.group, "members": members}


@operation("bindings", changes=True, previews=True, operator=True)
def binding_create(
    context: Context,
    *,
    agent_instance_id: str,
    share_group_id: str | None = None,
    provider: str = "",
    expected_group: str | None = None,
    new_group: bool = False,
) -> Row:
    """Bind an agent to a group. By default it stays in its group or returns to it; a new one joins shared.

    A new name that looks like a slip for a known one needs `new_group`. `expected_group` is where the
    caller saw the agent, with "" for cut off.
    """
    db, agent = context.db, agent_instance_id
    for whose, name in (("An agent's", agent), ("A group's", share_group_id)):
        if name is not None and not _NAME.fullmatch(name):
            raise MemoryGuardError(
                "invalid_argument",
                f"{whose} name is up to 64 letters, digits, dots or dashes, a letter or digit first.",
            )
    if agent == OPERATOR:
        raise MemoryGuardError("invalid_argument", f'"{OPERATOR}" is the name of the user. Choose another.')
    with db.transaction():
        before = _binding(context, agent, expected_group)
        group, known = share_group_id or bindings.last_group(db, agent), bindings.groups(db)
        meant = None if group in known else _meant(group, known)
        if meant and not new_group:
            raise MemoryGuardError(
                "group_not_found",
                f"There is no group {group}. Did you mean {meant}? To make a new, empty group of that "
                f"name: `memoryguard groups bind {agent} {group} --yes`.",
            )
        binding = before | {"provider": provider or before["provider"], "share_group_id": group}
        news = {
            "previous_group": before["share_group_id"],
            "new_group": group not in known,
            "similar_group": meant,
        }
        if binding == before:
            return binding | news | {"decision_id": None}
        with deciding(context, "binding_create") as decision:
            decision.put("bindings", binding)
            decision.explain("bound", f"Bound {agent} to the group {group}.")
    return binding | news | {"decision_id": decision.id}


@operation("bindings", changes=True, previews=True, operator=True)
def binding_remove(context: Context, *, agent_instance_id: str, expected_group: str | None = None) -> Row:
    """Cut an agent off from memory. What it wrote stays. `expected_group` is where the caller saw it."""
    with deciding(context, "binding_remove", unless_idle=True) as decision:
        if agent_instance_id not in bindings.agents(context.db):
            raise MemoryGuardError(
                "agent_not_bound", "No agent has that name. See `memoryguard groups list`."
            )
        before = _binding(context, agent_instance_id, expected_group)
        if group := before["share_group_id"]:
            decision.put("bindings", before | {"share_group_id": None})
            decision.explain("unbound", f"Cut {agent_instance_id} off from the group {group}.")
    return before | {"share_group_id": None, "previous_group": group, "decision_id": group and decision.id}


def _binding(context: Context, agent: str, expected_group: str | None = None) -> Row:
    unbound = {"agent_instance_id": agent, "provider": agent, "share_group_id": None}
    binding = tables.load(context.db, "bindings", agent) or unbound
    group = binding["share_group_id"]
    if expected_group not in (None, group or ""):
        raise MemoryGuardError(
            "revision_conflict",
            f"Nothing was changed: {agent} is now {f'in the group {group}' if group else 'cut off'}. "
            "Look again, then choose.",
        )
    return binding


def _meant(name: str, known: list[str]) -> str | None:
    """The group that a new name is probably a slip for. Names such as team-a and team-b are not."""
    from difflib import get_close_matches

    def folded(text: str) -> str:
        return re.sub(r"[\W_]", "", text.casefold())

    if same := [group for group in known if folded(group) == folded(name)]:
        return same[0]
    misspelt = name.isalpha() and get_close_matches(folded(name), [bindings.SHARED], cutoff=0.8)
    return bindings.SHARED if misspelt and abs(len(name) - len(bindings.SHARED)) <= 1 else None
