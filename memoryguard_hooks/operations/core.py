"""Every operation that the core declares."""

from . import (
    curation,
    decisions,
    declared_in,
    delivery,
    discovery,
    enforcement,
    extraction,
    graph,
    groups,
    hosts,
    projects,
    proposals,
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

OPERATIONS = declared_in(
    *(
        reading,
        writing,
        curation,
        decisions,
        review,
        proposals,
        quarantine,
        graph,
        rules,
        enforcement,
        settings,
    ),
    *(groups, projects, sources, storage, hosts, transfer, extraction, tasks, responses, delivery, discovery),
)
