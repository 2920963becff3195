"""The marks on hooks and their implementations: pluggy's own, without the cost of importing pluggy."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from types import FunctionType

from ..system.hints import TYPE_CHECKING, Any

PROJECT = "memoryguard"
_SPEC, _IMPL = f"{PROJECT}_spec", f"{PROJECT}_impl"


def _marker(attribute: str, defaults: dict[str, object]) -> Callable[..., Any]:
    """A decorator, with or without options, that leaves them where pluggy looks."""

    def marker(function: object = None, **options: object) -> object:
        if unknown := sorted(options.keys() - defaults.keys()):
            raise TypeError(f"there is no option {unknown[0]!r}")
        if function is None:
            return lambda function: marker(function, **options)
        setattr(function, attribute, defaults | options)
        return function

    return marker


if TYPE_CHECKING:
    import pluggy

    hookspec = pluggy.HookspecMarker(PROJECT)
    hookimpl = pluggy.HookimplMarker(PROJECT)
else:
    hookspec = _marker(
        _SPEC, {"firstresult": False, "historic": False, "warn_on_impl": None, "warn_on_impl_args": None}
    )
    _FLAGS = ("wrapper", "hookwrapper", "optionalhook", "tryfirst", "trylast")
    hookimpl = _marker(_IMPL, dict.fromkeys(_FLAGS, False) | {"specname": None})


class Implementation:
    """One plugin's function for one hook. `required` and `optional` name the arguments that it takes."""

    def __init__(
        self,
        plugin: str,
        function: Callable[..., Any],
        options: Mapping[str, object],
        required: tuple[str, ...],
        optional: tuple[str, ...],
    ) -> None:
        self.plugin, self.function, self.required, self.optional = plugin, function, required, optional
        self.takes_outcome = bool(options.get("hookwrapper"))  # As pluggy's older kind of wrapper does.
        self.wraps = self.takes_outcome or bool(options.get("wrapper"))
        self.rank = bool(options.get("trylast")) - bool(options.get("tryfirst"))

    def invoke(self, arguments: dict[str, object]) -> Any:
        optional = {name: arguments[name] for name in self.optional if name in arguments}
        return self.function(*(arguments[name] for name in self.required), **optional)


def marked(plugin: str, module: object) -> dict[str, list[Implementation]]:
    """By hook, the plain functions that a module marks, in pluggy's order and with none of its checks."""
    hooks: dict[str, list[Implementation]] = {}
    for name, function in sorted(vars(module).items(), reverse=True):
        if isinstance(function, FunctionType) and (options := getattr(function, _IMPL, None)):
            taken = function.__code__.co_varnames[: function.__code__.co_argcount]
            found = Implementation(plugin, function, options, (), taken)
            hooks.setdefault(options["specname"] or name, []).append(found)
    return hooks
