"""The core's operations, one module a domain."""

from types import ModuleType

from .catalog import Operation


def declared_in(*modules: ModuleType) -> list[Operation]:
    """The operations of these modules, in their order, without those that they only import."""
    return [
        each
        for module in modules
        for each in vars(module).values()
        if isinstance(each, Operation) and each.run.__module__ == module.__name__
    ]
