"""Which group each agent reads and writes, and which it did before."""

from ..storage.database import Database
from ..system.errors import MemoryGuardError

SHARED = "shared"
# The group of a record that an operator addressed across groups; its audience alone says who gets it.
ANY_GROUP = "*"


def current(db: Database, agent: str) -> str | None:
    group: str | None = db.value("SELECT share_group_id FROM bindings WHERE agent_instance_id = ?", (agent,))
    return group


def group_of(db: Database, agent: str) -> str:
    if group := current(db, agent):
        return group
    # The agent reads this, so it names no command that would let it in.
    cause = "The user has cut this agent off" if cut_off(db, agent) else "This agent is in no memory group"
    raise MemoryGuardError(
        "agent_not_bound",
        f"{cause}, so it has no shared memory. Go on without it: only the user can change that "
        "(`memoryguard doctor` tells them how).",
    )


def cut_off(db: Database, agent: str) -> bool:
    """Whether the user unbound this agent or undid its binding, as opposed to its binding being lost."""
    unbound = db.value("SELECT share_group_id IS NULL FROM bindings WHERE agent_instance_id = ?", (agent,))
    if unbound is None:
        return any(group is None for _, group in moves(db, agent)[-1:])
    return bool(unbound)


def moves(db: Database, agent: str) -> list[tuple[str, str | None]]:
    """When the agent joined each of its groups, oldest first, with None for being cut off."""
    found: list[tuple[str, str | None]] = []
    # An import brings another store's ledger: entries that come after its own, and are older.
    for at, group in db.run(
        """SELECT created_at, json_extract(after, '$.share_group_id')
        FROM changes CROSS JOIN decisions AS move USING (decision_id)
        WHERE row_key = ? AND table_name = 'bindings' AND NOT EXISTS (SELECT 1 FROM decisions
            WHERE seq < move.seq AND operation = 'memory_import' AND created_at > move.created_at)
        ORDER BY move.seq""",
        (agent,),
    ):
        if not found or group != found[-1][1]:
            found.append((at, group))
    return found


def last_group(db: Database, agent: str) -> str:
    """The agent's group, or the one that it was cut off from. A new agent's is the shared one."""
    return current(db, agent) or next((group for _, group in moves(db, agent)[::-1] if group), SHARED)


def agents(db: Database) -> list[str]:
    """Those that are bound or cut off."""
    query = """SELECT agent_instance_id FROM bindings
        UNION SELECT row_key FROM changes WHERE table_name = 'bindings' ORDER BY 1"""
    return [agent for (agent,) in db.run(query) if current(db, agent) or cut_off(db, agent)]


def groups(db: Database) -> list[str]:
    """Those that have or had an agent, or hold a memory."""
    known = {
        row[0]
        for row in db.run("SELECT share_group_id FROM bindings UNION SELECT share_group_id FROM memories")
    }
    known |= {group for agent in agents(db) for _, group in moves(db, agent)}
    return sorted(known - {None, ANY_GROUP} | {SHARED})


def exists(db: Database, group: str) -> bool:
    return group == SHARED or group in groups(db)
