"""The commands that a conversation has run since it last changed a file, for checks that want one first."""

import os

from ..matching.calls import Call
from ..memory import records
from ..memory.context import Context
from ..storage.tables import Row
from .places import holds


def wanted(rules: list[Row]) -> set[str]:
    return {check["after"] for rule in rules for check in records.stopping(rule) if "after" in check}


def done(context: Context) -> set[str]:
    return set(context.runtime.read(_scope(context)))


def note(context: Context, call: Call, patterns: set[str]) -> None:
    """Take in a call that is about to run. Whether it then succeeds, we do not learn."""
    from ..matching.checks import breaks

    if _changes_the_project(call):
        context.runtime.take(_scope(context))
    context.runtime.write(
        _scope(context), {each: each for each in patterns if breaks({"command": each}, call)}
    )


def forget(context: Context, patterns: list[str]) -> None:
    """Erase for good the patterns of a purged rule, which are its words."""
    if patterns:
        context.runtime.erase(lambda scope, value: scope.startswith("steps/") and value in patterns)


def _changes_the_project(call: Call) -> bool:
    paths = (write.path for write in call.writes if ".git" not in write.path.split(os.sep))
    return any(holds([call.root], path) for path in paths)


def _scope(context: Context) -> str:
    return f"steps/{context.caller.agent}/{context.caller.session}"  # A subagent's runs count too.
