"""Every operation that the core declares."""

from ..catalog import Operation
from . import (
    curation,
    decisions,
    discovery,
    extraction,
    graph,
    groups,
    hosts,
    projects,
    quarantine,
    reading,
    responses,
    review,
    rules,
    settings,
    sources,
    storage,
    tasks,
    transfer,
    writing,
)

_MODULES = (
    *(reading, writing, curation, decisions, review, quarantine, graph, rules, settings),
    *(groups, projects, sources, storage, hosts, transfer, extraction, tasks, responses, discovery),
)

OPERATIONS = [
    declared
    for module in _MODULES
    for declared in vars(module).values()
    if isinstance(declared, Operation) and declared.run.__module__ == module.__name__
]
