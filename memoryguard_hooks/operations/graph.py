"""The neuron graph: memories and rules, with the projects, agents and conversations they came from."""

from collections import deque
from typing import Annotated

from msgspec import Meta

from ..memory import records
from ..memory.context import OPERATOR, Context
from ..storage import tables
from ..storage.tables import Row
from .catalog import operation
from .reading import memory_list


@operation("governance", words="relations 图谱 神经 关系")
def neuron_graph(
    context: Context,
    *,
    memory_id: str | None = None,
    agent: str | None = None,
    session_id: str | None = None,
    all_projects: bool = False,
    limit: Annotated[int, Meta(ge=1, le=200)] = 30,
) -> Row:
    """Get up to `limit` memories as nodes and edges: around one, or else the newest, of one agent or
    conversation if it is named. No chat text."""
    seeds = [memory_id] if memory_id else []
    if not seeds:
        filters = {"agent": agent, "session_id": session_id, "status": "all" if session_id else "active"}
        newest = memory_list.run(context, **filters, all_projects=all_projects, limit=limit + 1)["items"]
        seeds = [each["memory_id"] for each in newest]
    waiting = deque(records.get(context, seed) for seed in seeds)
    shown = records.visible if all_projects else records.in_view
    nodes: dict[str, Row] = {}
    edges: set[tuple[str, str, str]] = set()
    for _ in range(limit):
        while waiting and waiting[0]["memory_id"] in nodes:
            waiting.popleft()
        if not waiting:
            break
        record = waiting.popleft()
        own = record["memory_id"]
        kind = "rule" if record["injection_policy"] == "always" else "memory"
        nodes[own] = {"id": own, "type": kind, "label": record["body"][:120], "status": record["status"]}
        for node, relation in _origins(context, record):
            nodes[node["id"]] = node
            edges.add((own, node["id"], relation))
        ties = {(own, old, "supersedes") for old in record["supersedes"]}
        ties |= {(record["superseded_by"], own, "supersedes")} if record["superseded_by"] else set()
        ties |= {
            (link["memory_id"], link["other_id"], link["kind"]) for link in records.links(context.db, own)
        }
        edges |= ties
        others = (
            tables.load(context.db, "memories", end) for tie in sorted(ties) for end in tie[:2] if end != own
        )
        waiting.extend(other for other in others if other and shown(context, other))
    return {
        "nodes": list(nodes.values()),
        "edges": [
            {"from": a, "to": b, "type": kind} for a, b, kind in sorted(edges) if a in nodes and b in nodes
        ],
        "truncated": any(record["memory_id"] not in nodes for record in waiting),
    }


def _origins(context: Context, record: Row) -> list[tuple[Row, str]]:
    def node(kind: str, name: str, label: str) -> Row:
        return {"id": f"{kind}:{name}", "type": kind, "label": label}

    found = []
    if project := tables.load(context.db, "projects", record["project_ref"]):
        found.append((node("project", project["project_ref"], project["name"]), "belongs_to"))
    for source in record["provenance"]:
        agent, session = source["agent_instance_id"], source["session_id"]
        found.append((node("agent", agent, agent), "written_by"))
        kept_later = agent == OPERATOR and source["door"] == "prompt"  # The conversation was an agent's.
        if session and not kept_later:
            conversation = node("conversation", session, f"{agent}, {source['at'][:10]}")
            found.append(({**conversation, "agent": agent, "at": source["at"]}, "written_in"))
    return found
