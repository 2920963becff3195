"""The neuron graph: memories and rules, with where they came from."""

from memoryguard_hooks import Context
from memoryguard_hooks.memory.notes import age
from memoryguard_hooks.storage.tables import Row

from . import Page
from .drawing import Node, draw
from .fields import Fields
from .wording import agent_names

LIMIT = 16
_AROUND = {"memory_id": "id", "agent": "agent", "session_id": "session"}
_RESET = dict.fromkeys(_AROUND.values(), "")


def _graph(context: Context, query: Fields) -> Row:
    around = {argument: query[name] or None for argument, name in _AROUND.items()}
    graph = context.call("neuron_graph", **around, all_projects=not context.project, limit=LIMIT)
    names = agent_names(context)

    def column(heading: str, width: int, *types: str) -> tuple[str, list[Node], int]:
        nodes = [_node(each, query, names) for each in graph["nodes"] if each["type"] in types]
        return heading, nodes, width

    memories = column("Memories and rules", 440, "memory", "rule")
    origins = column("Written in", 180, "conversation")
    talks = {
        each["id"]: f"agent:{each['agent']}" for each in graph["nodes"] if each["type"] == "conversation"
    }
    # A line through a conversation already leads to its agent.
    implied = {(edge["from"], talks[edge["to"]]) for edge in graph["edges"] if edge["to"] in talks}
    links = [
        (edge["from"], edge["to"], edge["type"], edge["type"] == "supersedes")
        for edge in graph["edges"]
        if (edge["from"], edge["to"]) not in implied
    ]
    links += [(talk, agent, "held_by", False) for talk, agent in talks.items()]
    columns = [column("Projects", 130, "project"), memories, origins, column("Agents", 130, "agent")]
    centre = next((node for _, nodes, _ in columns for node in nodes if "centre" in node.kind.split()), None)
    return {
        "drawing": draw(columns, links),
        "centre": centre,
        "truncated": graph["truncated"],
        "limit": LIMIT,
    }


def _node(node: Row, query: Fields, names: dict[str, str]) -> Node:
    kind, key, label = node["type"], node["id"].partition(":")[2] or node["id"], node["label"]
    field = {"project": "project", "agent": "agent", "conversation": "session"}.get(kind, "id")
    if kind == "agent":
        label = names.get(key, key)
    elif kind == "conversation":
        label = f"Chat, {age(node['at'])}"
    classes = [kind, node.get("status", ""), "centre" * (field != "project" and query[field] == key)]
    return Node(node["id"], label, "", " ".join(classes), {**_RESET, field: key})


PAGES = [Page("memory/graph", "Neuron graph", "console/neurons.html", _graph)]
