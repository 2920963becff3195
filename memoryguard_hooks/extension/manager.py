"""Finding, loading and calling plugins.

Scanning entry points costs more than a whole hook, so the scan is cached with the hooks that each
plugin implements or adds, and a plugin is imported only when a hook that it implements is called.
pluggy finds and checks the implementations, but importing it would cost a hook more than its own work, so
between scans those of our own package go by their marks alone. We call them, since pluggy stops at the
first that fails.
"""

from __future__ import annotations

import contextlib
import json
import os
import sys
from collections.abc import Collection, Iterator

from ..hosts.launcher import PROBE_VARIABLE
from ..hosts.provider import Provider
from ..system import stray_output
from ..system.errors import MemoryGuardError, log_error
from ..system.hints import TYPE_CHECKING, Any
from ..system.home import write_private
from .marks import Implementation, marked

if TYPE_CHECKING:
    from typing import TypeVar

    T = TypeVar("T")

GROUP = "memoryguard"
OWN_PACKAGE = "memoryguard-hooks"
CACHE_FILE = "plugins.json"
_CACHE_FORMAT = 2
_PROVIDERS = "memoryguard_providers"
# What a hook must return, if it returns anything. The core uses these results without another look.
_RESULTS: dict[str, type] = {
    **{f"memoryguard_{hook}": str for hook in ("guard", "on_start", "on_prompt", "on_edit", "hint")},
    **{f"memoryguard_{hook}": dict for hook in ("similar", "stale", "bootstrap", "sweep")},
}
_PROVIDER_METHODS = [name for name, member in vars(Provider).items() if callable(member)]


class _Call:
    """`kind` is the type of the items, for a hook that returns lists."""

    def __init__(self, hook: str, kind: type | None, strict: bool, arguments: dict[str, object]) -> None:
        self.hook, self.kind, self.strict, self.arguments = hook, kind, strict, arguments


class Plugins:
    def __init__(self, home: str, disabled: Collection[str], *, rescan: bool = False) -> None:
        self._home = home
        # Hooks and the server have moved their replies off the descriptor, so they save watching it.
        self._watch_descriptor = rescan or PROBE_VARIABLE in os.environ
        self._loaded: dict[str, dict[str, list[Implementation]]] = {}
        self.disabled = disabled
        self.failures: dict[str, MemoryGuardError] = {}
        self.known: dict[str, dict[str, Any]] = {}
        self._discover(rescan)

    def call(self, hook: str, *, strict: bool = False, **arguments: object) -> list[Any]:
        """The results of `hook` that are not None. One plugin's failure costs only its own.

        With `strict`, a failure is raised instead: guards and screens fail closed.
        """
        return self._call(self.implementing(hook), _Call(hook, None, strict, arguments))

    def collect(self, hook: str, kind: type[T], *, strict: bool = False, **arguments: object) -> list[T]:
        """Like `call`, for hooks that return a list of `kind`. The lists are joined."""
        return self._call(self.implementing(hook), _Call(hook, kind, strict, arguments))

    def implementing(self, hook: str) -> list[str]:
        """The names of the plugins that are on and have this hook. None is imported."""
        return [
            name for name, each in self.known.items() if hook in each["hooks"] and name not in self.disabled
        ]

    def providers(self) -> dict[str, Provider]:
        found: dict[str, Provider] = {}
        for provider in self.collect(_PROVIDERS, Provider):
            first, name = (
                vars(each)["_plugin"] for each in (found.setdefault(provider.name, provider), provider)
            )
            if first != name and name not in self.failures:
                self._failed(name, MemoryGuardError("", f"plugin {first} also provides {provider.name}"))
        return found

    def provider(self, wanted: str) -> Provider | None:
        """One provider, without loading the others."""
        candidates = self.implementing(_PROVIDERS)
        owners = [name for name in candidates if wanted in self.known[name]["providers"]]
        names = [name for name in candidates if name in owners or _PROVIDERS in self.known[name]["wraps"]]
        offered = self._call(names, _Call(_PROVIDERS, Provider, False, {}))
        found = next((provider for provider in offered if provider.name == wanted), None)
        if not found and (failed := [name for name in owners if name in self.failures]):
            raise self.failures[failed[0]]
        return found

    def _call(self, names: list[str], call: _Call) -> list[Any]:
        waiting: list[Implementation] = []
        for name in names:
            if name not in self._loaded:
                with self._attempt(name, call):
                    self._load(name, check=self.known[name]["package"] != OWN_PACKAGE)
            waiting += self._loaded.get(name, {}).get(call.hook, [])
        # As in pluggy, wrappers enclose all the others. Equals go by their plugins' names.
        waiting.sort(key=lambda each: (not each.wraps, each.rank))
        results = self._results(waiting, call)
        return [item for result in results for item in result] if call.kind else results

    def _results(self, waiting: list[Implementation], call: _Call) -> list[Any]:
        if waiting and waiting[0].wraps:
            return self._wrapped(waiting[0], waiting[1:], call)
        results = []
        for each in waiting:
            with self._attempt(each.plugin, call):
                results += self._checked(each.plugin, call, [each.invoke(call.arguments)])
        return results

    def _wrapped(self, wrapper: Implementation, inner: list[Implementation], call: _Call) -> list[Any]:
        """If the wrapper fails, the results that it was given stand."""
        name, paused = wrapper.plugin, None
        with self._attempt(name, call):
            next(steps := wrapper.invoke(call.arguments))
            paused = steps
        try:
            results = self._results(inner, call)
        except MemoryGuardError as failure:
            # It hears of a strict call's failure, but cannot turn that into a pass.
            with contextlib.suppress(Exception, SystemExit), self._quiet(name):
                _resume(wrapper, paused, [], failure)
            raise
        if paused:
            with self._attempt(name, call):
                results = self._checked(name, call, _resume(wrapper, paused, list(results), None))
        return results

    def _checked(self, name: str, call: _Call, results: object) -> list[Any]:
        if not isinstance(results, list):
            raise MemoryGuardError("", f"a wrapper of {call.hook} must return the list of results")
        results = [result for result in results if result is not None]
        if not call.kind:
            if not all(isinstance(result, _RESULTS.get(call.hook, object)) for result in results):
                raise MemoryGuardError(
                    "", f"{call.hook} must return a {_RESULTS[call.hook].__name__} or None"
                )
            return results
        if not all(_is_list_of(result, call.kind) for result in results):
            raise MemoryGuardError("", f"{call.hook} must return a list of {call.kind.__name__}")
        for item in (item for result in results for item in result):
            if call.kind is Provider:
                self._admit(name, item)
            elif call.hook == "memoryguard_operations" and item.listed:
                _ = item.schema  # One tool without a schema would cost the server its whole list.
        return results

    def _admit(self, name: str, provider: Provider) -> None:
        """Keep a provider's methods quiet: they are called long after its hook has returned."""
        if not all(isinstance(getattr(provider, field, None), str) for field in ("name", "title")):
            raise MemoryGuardError("", "a provider must have a name and a title")
        quiet = self._quiet(name)
        for method in _PROVIDER_METHODS:
            if method not in vars(provider):
                vars(provider)[method] = quiet(getattr(provider, method))
        vars(provider).setdefault("_plugin", name)

    @contextlib.contextmanager
    def _attempt(self, name: str, call: _Call | None = None) -> Iterator[None]:
        """The door to a stranger's code: its errors get its name, and its prints stay out of our output."""
        try:
            with self._quiet(name):
                yield
        except (Exception, SystemExit) as error:
            failure = self._failed(name, error)
            if call and call.strict:
                raise failure from error

    @contextlib.contextmanager
    def _quiet(self, name: str) -> Iterator[None]:
        def complain() -> None:
            advice = f"The text was dropped. `memoryguard plugins disable {name}` switches it off."
            complaint = MemoryGuardError("", f"It printed to stdout. {advice}")
            log_error(self._home, f"the output of plugin {name}", complaint)

        with stray_output.dropped(complain, raw=self._watch_descriptor):
            yield

    def _import(self, name: str) -> object:
        module, _, attribute = self.known[name]["target"].partition(":")
        __import__(module)  # importlib itself would be one more import.
        return getattr(sys.modules[module], attribute) if attribute else sys.modules[module]

    def _load(self, name: str, *, check: bool) -> None:
        plugin = self._import(name)
        if not check:
            self._loaded[name] = marked(name, plugin)
            return
        from .registry import checked

        # Where two plugins add one hook, the first has it.
        added = {hook: spec for each in reversed(self.known.values()) for hook, spec in each["specs"].items()}
        self._loaded[name] = checked(name, plugin, added)

    def _failed(self, name: str, error: BaseException) -> MemoryGuardError:
        quotable = ImportError | SyntaxError | MemoryGuardError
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

    def _discover(self, rescan: bool) -> None:
        # The first entry can be the working directory, and no code is loaded from a project.
        folders = [folder for folder in sys.path[0 if sys.flags.safe_path else 1 :] if os.path.isdir(folder)]
        # Installing or removing any package changes its folder's time.
        times = [[folder, os.stat(folder).st_mtime_ns] for folder in folders]
        stamp = [_CACHE_FORMAT, *times, *sorted(self.disabled)]
        path = os.path.join(self._home, CACHE_FILE)
        cache: dict[str, Any] = {}
        with contextlib.suppress(OSError, ValueError, TypeError), open(path, "rb") as file:
            cache = dict(json.load(file))
        self.known = cache.get("plugins", {})
        if rescan or cache.get("stamp") != stamp:
            self._scan(folders)
            fresh = {"stamp": stamp, "plugins": self.known}
            if fresh != cache and os.path.isdir(self._home):
                with contextlib.suppress(OSError):  # Without a cache we are only slower.
                    write_private(path, json.dumps(fresh).encode())

    def _scan(self, folders: list[str]) -> None:
        from importlib.metadata import distributions

        from .inspection import gates_meant, specs_added

        found: dict[str, dict[str, Any]] = {}
        for distribution in distributions(path=folders):
            points = distribution.entry_points.select(group=GROUP)
            package = distribution.name if points else ""  # Each reading parses the whole description.
            for point in points:
                # A plugin that stops loading keeps its hooks, so that its guard fails closed.
                earlier = {
                    "hooks": [],
                    "wraps": [],
                    "specs": {},
                    "providers": [],
                    **self.known.get(point.name, {}),
                }
                found.setdefault(point.name, earlier | {"target": point.value, "package": package})
        self.known = dict(sorted(found.items()))
        for name, entry in self.known.items():
            # A stranger's code is not run while it is off: the specs that it had stand.
            if name not in self.disabled or entry["package"] == OWN_PACKAGE:
                with self._attempt(name):
                    entry["specs"] = specs_added(self._import(name))
        for name, entry in self.known.items():
            if name in self.disabled:
                self.failures.pop(name, None)
            elif not self._inspect(name, entry):
                entry["hooks"] = sorted({*entry["hooks"], *gates_meant(entry["target"].partition(":")[0])})

    def _inspect(self, name: str, entry: dict[str, Any]) -> bool:
        """Whether it loads. A plugin whose providers fail must still have its guard called."""
        if name not in self.failures:
            with self._attempt(name):
                self._load(name, check=True)
        if (hooks := self._loaded.get(name)) is None:
            return False
        entry["hooks"] = sorted(hooks)
        entry["wraps"] = [hook for hook in entry["hooks"] if any(each.wraps for each in hooks[hook])]
        with contextlib.suppress(MemoryGuardError):
            entry["providers"] = [
                each.name for each in self._call([name], _Call(_PROVIDERS, Provider, True, {}))
            ]
        return True


def _resume(wrapper: Implementation, paused: Any, results: list[Any], failure: Exception | None) -> object:
    """Run a wrapper from its `yield` to its end, and return what it makes of the results."""
    from pluggy import Result

    outcome = Result(results, failure)
    try:
        if wrapper.takes_outcome:
            paused.send(outcome)
        elif failure:
            paused.throw(failure)
        else:
            paused.send(results)
    except StopIteration as end:
        return outcome.get_result() if wrapper.takes_outcome else end.value
    raise MemoryGuardError("", "a wrapper must yield only once")


def _is_list_of(value: object, kind: type) -> bool:
    return isinstance(value, list | tuple) and all(isinstance(item, kind) for item in value)
