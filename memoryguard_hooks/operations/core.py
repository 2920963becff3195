"""Every operation that the core declares."""

from ..catalog import Operation
from . import decisions, discovery, groups, hosts, projects, reading, writing

OPERATIONS = [
    declared
    for module in (reading, writing, decisions, groups, projects, hosts, discovery)
    for declared in vars(module).values()
    if isinstance(declared, Operation) and declared.run.__module__ == module.__name__
]
