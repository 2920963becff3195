"""Finding, loading and calling plugins.

Scanning entry points costs more than a whole hook, so the scan is cached with the hooks that each
plugin implements, and a plugin is imported only when one of those is called.
"""

from __future__ import annotations

import contextlib
import json
import os
import sys
from collections.abc import Collection, Iterator
from importlib import import_module
from typing import Any, TypeVar

import pluggy

from ..hosts.launcher import PROBE_VARIABLE
from ..hosts.provider import Provider
from ..system import stray_output
from ..system.errors import MemoryGuardError, log_error
from ..system.home import write_private
from . import hookspecs

T = TypeVar("T")
GROUP = "memoryguard"
CACHE_FILE = "plugins.json"
# What a hook must return, if it returns anything. The core uses these results without another look.
_RESULTS: dict[str, type] = {
    **{f"memoryguard_{hook}": str for hook in ("guard", "on_start", "on_prompt", "on_edit")},
    **{f"memoryguard_{hook}": dict for hook in ("similar", "stale", "bootstrap", "sweep")},
    **{f"memoryguard_{hook}": list for hook in ("languages", "audit_rules", "pages", "scopes")},
}
_PROVIDER_METHODS = [name for name, member in vars(Provider).items() if callable(member)]


class Plugins:
    def __init__(self, home: str, disabled: Collection[str], *, rescan: bool = False) -> None:
        self._home = home
        # Hooks and the server have moved their replies off the descriptor, so they save watching it.
        self._watch_descriptor = rescan or PROBE_VARIABLE in os.environ
        self._manager = pluggy.PluginManager(GROUP)
        self._manager.add_hookspecs(hookspecs)
        self._callers: dict[tuple[int, str], pluggy.HookCaller] = {}
        self.disabled = disabled
        self.failures: dict[str, MemoryGuardError] = {}
        self.known: dict[str, dict[str, Any]] = self._discover(rescan)

    def call(self, hook: str, *, strict: bool = False, **arguments: object) -> list[Any]:
        """Call `hook` on each plugin apart, so that one failure costs only that plugin's result.

        With `strict`, a failure is raised instead: guards and screens fail closed.
        """
        return self._call_each(hook, None, strict, arguments)

    def collect(self, hook: str, kind: type[T], *, strict: bool = False, **arguments: object) -> list[T]:
        """Like `call`, for hooks that return a list of `kind`."""
        return self._call_each(hook, kind, strict, arguments)

    def providers(self) -> dict[str, Provider]:
        found: dict[str, Provider] = {}
        for provider in self.collect("memoryguard_providers", Provider):
            found.setdefault(provider.name, provider)  # The first, as for a hook.
        owners: dict[str, str] = {}
        for name, plugin in self.known.items():
            for host in plugin["providers"] if name not in self.disabled else []:
                if owners.setdefault(host, name) != name and name not in self.failures:
                    self._failed(name, MemoryGuardError("", f"plugin {owners[host]} also provides {host}"))
        return found

    def provider(self, wanted: str) -> Provider | None:
        """One provider, without loading the others."""
        for name, plugin in self.known.items():
            if wanted in plugin["providers"] and name not in self.disabled:
                offered = self._call_one(name, "memoryguard_providers", Provider, {})
                return next((provider for provider in offered if provider.name == wanted), None)
        return None

    def _call_each(
        self, hook: str, kind: type | None, strict: bool, arguments: dict[str, object]
    ) -> list[Any]:
        results = []
        for name, plugin in self.known.items():
            if hook in plugin["hooks"] and name not in self.disabled:
                try:
                    results += self._call_one(name, hook, kind, arguments)
                except MemoryGuardError:
                    if strict:
                        raise
        return results

    def _call_one(self, name: str, hook: str, kind: type | None, arguments: dict[str, object]) -> list[Any]:
        with self._running(name):
            return self._results(name, self._load(name, self.known[name]["target"]), hook, kind, arguments)

    def _results(
        self, name: str, plugin: object, hook: str, kind: type | None, arguments: dict[str, object]
    ) -> list[Any]:
        results: list[Any] = self._only(plugin, hook)(**arguments)
        if not kind:
            if not all(isinstance(result, _RESULTS.get(hook, object)) for result in results):
                raise MemoryGuardError("", f"{hook} must return a {_RESULTS[hook].__name__} or None")
            return results
        if not all(_is_list_of(result, kind) for result in results):
            raise MemoryGuardError("", f"{hook} must return a list of {kind.__name__}")
        items = [item for result in results for item in result]
        if hook == "memoryguard_operations":
            # One tool without a schema would cost the server its whole list.
            _ = [item.schema for item in items if item.listed]
        return [self._admitted(name, item) for item in items] if kind is Provider else items

    def _admitted(self, name: str, provider: Provider) -> Provider:
        """The provider, with its methods kept quiet: they are called long after its hook has returned."""
        if not all(isinstance(getattr(provider, field, None), str) for field in ("name", "title")):
            raise MemoryGuardError("", "a provider must have a name and a title")
        for method in _PROVIDER_METHODS:
            if method not in vars(provider):
                vars(provider)[method] = self._quiet(name)(getattr(provider, method))
        return provider

    @contextlib.contextmanager
    def _running(self, name: str) -> Iterator[None]:
        """The door to a stranger's code: its errors get its name, and its prints stay out of our output."""
        try:
            with self._quiet(name):
                yield
        except (Exception, SystemExit) as error:
            raise self._failed(name, error) from error

    @contextlib.contextmanager
    def _quiet(self, name: str) -> Iterator[None]:
        def complain() -> None:
            advice = f"The text was dropped. `memoryguard plugins disable {name}` switches it off."
            complaint = MemoryGuardError("", f"It printed to stdout. {advice}")
            log_error(self._home, f"the output of plugin {name}", complaint)

        with stray_output.dropped(complain, raw=self._watch_descriptor):
            yield

    def _only(self, plugin: object, hook: str) -> pluggy.HookCaller:
        if (key := (id(plugin), hook)) not in self._callers:
            self._callers[key] = self._manager.subset_hook_caller(
                hook, self._manager.get_plugins() - {plugin}
            )
        return self._callers[key]

    def _load(self, name: str, target: str) -> object:
        if not self._manager.has_plugin(name):
            module, _, attribute = target.partition(":")
            plugin = getattr(import_module(module), attribute) if attribute else import_module(module)
            self._callers.clear()  # They would call the newcomer too.
            try:
                self._manager.register(plugin, name)
                self._manager.check_pending()
            except BaseException:
                # Half registered, it would pass for loaded, and a misspelt hook would fail later plugins.
                self._manager.unregister(name=name)
                raise
        return self._manager.get_plugin(name)

    def _failed(self, name: str, error: BaseException) -> MemoryGuardError:
        quotable = ImportError | SyntaxError | pluggy.PluginValidationError | MemoryGuardError
        cause = str(error) if isinstance(error, quotable) else type(error).__name__
        failure = MemoryGuardError(
            "plugin_failed",
            f"Plugin {name} failed ({cause}). Reinstall it, or run `memoryguard plugins disable {name}`.",
        )
        if isinstance(error, MemoryGuardError) and error.code == "settings_invalid":
            failure = MemoryGuardError(error.code, str(error))  # The remedy is in the file, not the plugin.
        failure.__cause__ = error
        self.failures[name] = failure
        log_error(self._home, f"plugin {name}", failure)
        return failure

    def _discover(self, rescan: bool) -> dict[str, dict[str, Any]]:
        # The first entry can be the working directory, and no code is loaded from a project.
        folders = [folder for folder in sys.path[0 if sys.flags.safe_path else 1 :] if os.path.isdir(folder)]
        # Installing or removing any package changes its folder's time.
        stamp = [[folder, os.stat(folder).st_mtime_ns] for folder in folders] + sorted(self.disabled)
        path = os.path.join(self._home, CACHE_FILE)
        cache: dict[str, Any] = {}
        with contextlib.suppress(OSError, ValueError, TypeError), open(path, "rb") as file:
            cache = dict(json.load(file))
        known: dict[str, dict[str, Any]] = cache.get("plugins", {})
        if rescan or cache.get("stamp") != stamp:
            known = self._scan(folders, known)
            fresh = {"stamp": stamp, "plugins": known}
            if fresh != cache and os.path.isdir(self._home):
                with contextlib.suppress(OSError):  # Without a cache we are only slower.
                    write_private(path, json.dumps(fresh).encode())
        return known

    def _scan(self, folders: list[str], earlier: dict[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
        from importlib.metadata import distributions

        known: dict[str, dict[str, Any]] = {}
        for distribution in distributions(path=folders):
            points = distribution.entry_points.select(group=GROUP)
            package = distribution.name if points else ""  # Each reading parses the whole description.
            for point in points:
                if point.name not in known:
                    # A plugin that stops loading keeps its hooks, so that its guard fails closed.
                    entry = {"hooks": [], "providers": [], **earlier.get(point.name, {})}
                    entry.update(target=point.value, package=package)
                    if point.name not in self.disabled:
                        found = self._inspect(point.name, point.value)
                        if "hooks" not in found:
                            found["hooks"] = sorted({*entry["hooks"], *_gates_meant(point.module)})
                        entry.update(found)
                    known[point.name] = entry
        return dict(sorted(known.items()))

    def _inspect(self, name: str, target: str) -> dict[str, list[str]]:
        """As much as can be learnt: a plugin whose providers fail must still have its guard called."""
        found: dict[str, list[str]] = {}
        with contextlib.suppress(MemoryGuardError), self._running(name):
            plugin = self._load(name, target)
            found["hooks"] = sorted({caller.name for caller in self._manager.get_hookcallers(plugin) or []})
            offered = self._results(name, plugin, "memoryguard_providers", Provider, {})
            found["providers"] = [provider.name for provider in offered]
        return found


def _gates_meant(module: str) -> set[str]:
    """The hooks that fail closed, among those in the source of a plugin that does not load.

    Where the source names no hook, or takes in names unseen, it may be a guard.
    """
    import re
    from difflib import get_close_matches
    from importlib.machinery import PathFinder
    from importlib.util import find_spec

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


def _is_list_of(value: object, kind: type) -> bool:
    return isinstance(value, list | tuple) and all(isinstance(item, kind) for item in value)
