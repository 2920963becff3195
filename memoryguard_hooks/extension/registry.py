"""Having pluggy find a plugin's implementations, and check them against the hooks' specs."""

import sqlite3  # noqa: F401 - a plugin may bind dates, whose adapters `Database` does not load
from types import ModuleType
from typing import Any

import pluggy

from ..system.errors import MemoryGuardError
from . import hookspecs
from .marks import PROJECT, Implementation


class _Registry(pluggy.PluginManager):
    """pluggy examines every attribute, which costs more than a guard's own work. This skips what it can."""

    def awaits_spec(self, hook: str) -> bool:
        caller = vars(self.hook).get(hook)
        return hook in vars(hookspecs) and caller is not None and not caller.has_spec()

    def parse_hookspec_opts(self, module_or_class: Any, name: str) -> pluggy.HookspecOpts | None:
        return super().parse_hookspec_opts(module_or_class, name) if self.awaits_spec(name) else None

    def parse_hookimpl_opts(self, plugin: object, name: str) -> pluggy.HookimplOpts | None:
        if isinstance(plugin, ModuleType) and not callable(vars(plugin).get(name)):
            return None
        return super().parse_hookimpl_opts(plugin, name)


def checked(name: str, plugin: object, added: dict[str, list[str]]) -> dict[str, list[Implementation]]:
    """The plugin's implementations by hook. `added` has the arguments of the hooks that plugins add."""
    registry = _Registry(PROJECT)
    try:
        registry.register(plugin, name)
        # pluggy lists them in the reverse of their order.
        hooks = {each.name: each.get_hookimpls()[::-1] for each in registry.get_hookcallers(plugin) or []}
        for hook in hooks.keys() - vars(hookspecs).keys():
            _check_added(hook, hooks[hook], added.get(hook))
        if any(map(registry.awaits_spec, hooks)):
            registry.add_hookspecs(hookspecs)
    except pluggy.PluginValidationError as error:
        raise MemoryGuardError("", str(error)) from error
    return {
        hook: [
            Implementation(name, each.function, each.opts, each.argnames, each.kwargnames) for each in found
        ]
        for hook, found in hooks.items()
    }


def _check_added(hook: str, implementations: list[pluggy.HookImpl], spec: list[str] | None) -> None:
    """Against the spec that the scan found, so that the hook's owner need be neither imported nor on."""
    for each in implementations:
        if spec is None and not each.optionalhook:
            raise MemoryGuardError("", f"unknown hook {hook!r}: it is misspelt, or its plugin is missing")
        if spec is not None and (unknown := sorted({*each.argnames} - {*spec})):
            raise MemoryGuardError("", f"{hook}({', '.join(spec)}) has no argument {unknown[0]!r}")
