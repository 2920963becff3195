"""Which group each agent reads and writes."""

from ..errors import MemoryGuardError
from ..storage.database import Database

SHARED = "shared"
# The group of a record that an operator addressed across groups; its audience alone says who gets it.
ANY_GROUP = "*"


def group_of(db: Database, agent: str) -> str:
    group: str | None = db.value("SELECT share_group_id FROM bindings WHERE agent_instance_id = ?", (agent,))
    if not group:
        raise MemoryGuardError(
            "agent_not_bound",
            "This agent is not bound to a memory group. Run `memoryguard provider repair all`, or for "
            "another client `memoryguard mcp config NAME`, which binds it and prints its entry.",
        )
    return group


def cut_off(db: Database, agent: str) -> bool:
    """Whether the user unbound this agent on purpose, as opposed to its binding being lost."""
    return bool(db.value("SELECT share_group_id IS NULL FROM bindings WHERE agent_instance_id = ?", (agent,)))


def exists(db: Database, group: str) -> bool:
    return group == SHARED or bool(db.value("SELECT 1 FROM bindings WHERE share_group_id = ?", (group,)))
