"""What a scan learns of a plugin besides its hooks. A process with a cached scan needs none of this."""

import contextlib
import re
from importlib.machinery import PathFinder
from importlib.util import find_spec
from typing import Any

import pluggy

from ..system.errors import MemoryGuardError
from . import hookspecs
from .marks import PROJECT


def specs_added(plugin: object) -> dict[str, list[str]]:
    """The hooks that a plugin lets others implement, each with its arguments."""
    manager = pluggy.PluginManager(PROJECT)
    for holder in getattr(plugin, "memoryguard_hookspecs", list)() or []:
        manager.add_hookspecs(holder)
    specs = [caller.spec for caller in vars(manager.hook).values()]
    for spec in specs:
        if spec.name in vars(hookspecs):
            raise MemoryGuardError("", f"{spec.name} is a hook of MemoryGuard's own")
    return {spec.name: [*spec.argnames, *spec.kwargnames] for spec in specs}


def gates_meant(module: str) -> set[str]:
    """The hooks that fail closed, among those in the source of a plugin that does not load.

    Where the source names no hook, or takes in names unseen, it may be a guard.
    """
    from difflib import get_close_matches  # Every command scans, and few meet a plugin that fails.

    source = ""
    with contextlib.suppress(ImportError, OSError, ValueError, AttributeError, TypeError):
        top, *inner = module.split(".")
        spec: Any = find_spec(top)
        for name in inner:  # Not by find_spec, which would run the packages on the way.
            spec = PathFinder.find_spec(name, spec.submodule_search_locations)
        with open(spec.origin, encoding="utf-8", errors="replace") as file:
            source = file.read()
    known = [name.removeprefix("memoryguard_") for name in vars(hookspecs) if name.startswith("memoryguard_")]
    named = set(re.findall(r"\bmemoryguard_(?!hooks\b)(\w+)", source))
    meant = {hook for name in named for hook in get_close_matches(name, known, 1, 0.75)}  # Misspelt, perhaps.
    if not meant or re.search(r"from (?!memoryguard_hooks )\S+ import \*", source):
        meant.add("guard")
    return {f"memoryguard_{hook}" for hook in meant & {"guard", "screen"}}
