"""Our own commands in an agent's shell: those it may not run, and those it always may."""

from ..context import Context
from .events import Event
from .shell import Command, as_posix, parse

_WEAKENING = (
    ("hooks", "mode", "observe"),
    ("hooks", "mode", "paused"),
    ("hooks", "uninstall"),
    ("provider", "remove"),
    ("plugins", "disable"),
    ("config", "set", "hooks.mode"),
    ("config", "set", "plugins.disabled"),
    ("memory", "unlock"),
    ("memory", "purge"),
    ("quarantine", "release"),
    ("quarantine", "purge"),
    ("rule", "except"),
    ("groups", "bind"),
    ("groups", "unbind"),
    ("project", "split"),
    ("project", "link"),
    ("conflicts", "resolve"),
    ("conflicts", "settle"),
    ("source", "add"),
    # Each prints an address or a token that carries the user's rights.
    *(("gui",), ("desktop",), ("portal",)),
    # Even their reads cross groups and projects. Agents have operations of their own.
    *(("history",), ("journal",)),
    *(("config", "set", f"history.{key}") for key in ("archive", "archive_by_project", "retention_days")),
    *(("knowledge", action) for action in ("add", "remove", "restore", "purge", "import")),
)
_REPAIRS = (
    ("doctor",),
    ("mcp-status",),
    ("hooks", "status"),
    ("hooks", "repair"),
    ("hooks", "install"),
    ("provider", "list"),
    ("provider", "repair"),
    ("plugins", "list"),
)
_SWEEPING = ((["mcp"], {"--group"}), (["undo"], {"--session"}), (["storage"], {"--apply"}))
_READING = ("show", "search", "list", "versions", "log", "preview", "lock")
# As the parser leaves `uvx --from memoryguard-hooks memoryguard ...` and `uv tool run ...`.
_RUNNERS = ("uv", "memoryguard-hooks")
_INSTALLERS = ("pip", "uv", "python")
_HARMLESS = ("cd", "head", "tail", "cat", "grep", "echo", "true")


def _arguments(command: Command) -> list[str] | None:
    """The words after `memoryguard`, however it was started; None for any other program."""
    program = command.program.partition("@")[0]
    if program in _RUNNERS and "memoryguard" in command.words:
        return command.words[command.words.index("memoryguard") + 1 :]
    if program == "memoryguard-gui":
        return ["gui", *command.words[1:]]
    if program in ("memoryguard", "memoryguard-hooks"):
        return command.words[1:]
    if command.program.startswith("python") and "memoryguard_hooks" in command.words:
        return command.words[command.words.index("memoryguard_hooks") + 1 :]
    return None


def _is_any(arguments: list[str], commands: tuple[tuple[str, ...], ...]) -> bool:
    words = tuple(word for word in arguments if not word.startswith("-"))
    return any(words[: len(command)] == command for command in commands)


def weakens(context: Context, command: Command) -> bool:
    arguments = _arguments(command)
    if arguments is None:
        removes = command.program.startswith(_INSTALLERS) and "uninstall" in command.words
        return removes and any(word.replace("_", "-") == "memoryguard-hooks" for word in command.words)
    if "--help" in arguments or ("--preview" in arguments and "import" in arguments):
        return False
    words = [word for word in arguments if not word.startswith("-")]
    if _is_any(arguments, _WEAKENING) or (words[:1] == ["invoke"] and _operators_only(context, words[1:2])):
        return True
    # These can regroup an agent, or change and erase what they do not name.
    options = {word.partition("=")[0] for word in arguments}
    if words[:1] == ["import"] or (words[:1], options & {"--group", "--session", "--apply"}) in _SWEEPING:
        return True
    # The command line has the user's rights, so it must not become an agent's way around a lock.
    return not any(word in _READING for word in words[:2]) and _names_a_lock(context, " ".join(arguments))


def _operators_only(context: Context, names: list[str]) -> bool:
    """`invoke` runs even an agent's operation with the user's rights. Agents have their own, over MCP."""
    from ..catalog import PREFIX, Catalog

    operations = Catalog(context.plugins).operations
    found = [operations.get(name.removeprefix(PREFIX)) for name in names]
    return any(
        each.name == "invoke" or each.changes or each.domain in ("history", "journal")
        for each in filter(None, found)
    )


def _names_a_lock(context: Context, text: str) -> bool:
    if "m_" not in text and "d_" not in text:
        return False
    return bool(
        context.db.value(
            """SELECT 1 FROM memories WHERE locked AND (instr(:text, memory_id)
                OR EXISTS (SELECT 1 FROM changes WHERE row_key = memory_id AND instr(:text, decision_id)))""",
            {"text": text},
        )
    )


def only_repairs(event: Event) -> bool:
    """Whether a command line does nothing but diagnose or repair us."""
    commands = parse(as_posix(event), "")
    ours = [arguments for arguments in map(_arguments, commands) if arguments is not None]
    return (
        bool(ours)
        and all(
            _is_any(arguments, _REPAIRS) or arguments in (["--version"], ["--help"]) for arguments in ours
        )
        and all(_arguments(command) is not None or command.program in _HARMLESS for command in commands)
        and all(target == "/dev/null" for command in commands for target, _ in command.outputs)
    )


def adds_rule(command: Command) -> bool:
    return _is_any(_arguments(command) or [], (("rule", "add"),))
