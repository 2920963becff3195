"""Which of our commands an agent's shell may run. They have the user's rights, so by default none."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from ..memory.context import Context


class ShellCommand(NamedTuple):
    """A command, or a group of them, in an agent's shell. None that changes anything is safe."""

    name: str  # The words after `memoryguard`.
    # What it shows, if it is safe: "nothing" of any project, this "project", or this project's "memories".
    shows: Literal["", "nothing", "project", "memories"] = ""
    options: tuple[str, ...] = ()  # Those that keep it safe, besides --json.
    operands: bool = False  # Whether words other than options may follow, an option's value among them.
    tool: str = ""  # The operation that an agent has instead, for the denial.
    # A further test, given the agent's own context and the words that follow the name.
    when: Callable[[Context, list[str]], bool] | None = None


def _one_project(context: Context, words: list[str]) -> bool:
    """Whether no memory here is in conflict with, or close to, one of another project."""
    return not context.db.value(
        """SELECT 1 FROM links JOIN memories ON memories.memory_id IN (links.memory_id, other_id)
        WHERE project_ref != coalesce(:project, '') AND EXISTS (SELECT 1 FROM memories AS near
            WHERE near.memory_id IN (links.memory_id, other_id)
                AND (near.project_ref IS NULL OR near.project_ref = :project))""",
        {"project": context.project},
    )


def _capabilities(context: Context, words: list[str]) -> bool:
    return words[:1] in (["capabilities"], ["memoryguard_capabilities"])


_PAGES = ("--limit", "--offset")
_TOOLS = {
    "remember": "memory_write",
    "memory add": "memory_write",
    "memory edit": "memory_update",
    "memory delete": "memory_delete",
    "memory merge": "memory_merge_safe",
    "memory versions": "memory_versions",  # The user's shows what was quarantined again after a release.
    "rule add": "memory_write",
    "log": "decision_list",
    "undo": "decision_undo",
    "conflicts resolve": "conflict_resolve",
    "conflicts settle": "apply_enrichments",
    "groups list": "resolve_group",
    "source list": "list_sources",
    "task": "task_list",
}
CORE = (
    *(ShellCommand(name, "nothing") for name in ("doctor", "provider list", "plugins list", "hooks mode")),
    *(ShellCommand(name, "nothing", ("--provider",), True) for name in ("hooks status", "mcp-status")),
    *(ShellCommand(name, "nothing", operands=True) for name in ("config get", "completion")),
    ShellCommand("storage audit", "nothing"),
    ShellCommand("invoke", "nothing", operands=True, tool="invoke", when=_capabilities),
    ShellCommand("status", "nothing"),  # Only counts.
    *(
        ShellCommand(name, "memories", ("--status", "--limit"), True, "memory_search")
        for name in ("search", "memory search")
    ),
    ShellCommand("memory list", "memories", ("--status", "--kind", *_PAGES), True, "memory_list"),
    ShellCommand("memory show", "memories", operands=True, tool="memory_read"),
    ShellCommand("rule list", "memories", _PAGES, True, "memory_list"),
    ShellCommand("rule preview", "memories", ("--role", "--provider", "--agent"), True, "rule_preview"),
    ShellCommand("rule test", "memories", ("--path", "--added", "--role"), True, "rule_test"),
    ShellCommand("rule stats", "memories", tool="rule_scope_stats"),
    ShellCommand("quarantine list", "memories", tool="quarantine_list"),
    ShellCommand("conflicts list", "memories", ("--close-calls",), tool="conflict_list", when=_one_project),
    *(ShellCommand(name, tool=tool) for name, tool in _TOOLS.items()),
    # Named so that they are known as ours behind a wrapper.
    *map(ShellCommand, ("backup", "export", "import", "init", "mcp", "project", "restore", "setup")),
    *map(ShellCommand, ("uninstall", "upgrade", "watch")),
)
