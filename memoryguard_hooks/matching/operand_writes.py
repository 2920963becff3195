"""What the usual file programs do to their operands."""

import os
import re

from ..text.shell import UNSEEN, Command, unescaped
from ..text.wrappers import spelled
from . import shell_writes as kinds
from .arguments import Arguments
from .edits import EVERYTHING, Change

_SUBSTITUTION = (
    r"(?<![A-Za-z])s([/|#@,:!~])((?:\\.|(?!\1)[^\\\n]){0,300}+)\1((?:\\.|(?!\1)[^\\\n]){0,2000}+)\1"
)
_INSERTION = r"(?s)(?:\d+|\$|/[^/]*/) ?[aic][\\ ]?(.*)"
_MAX_EXPANDED = 50  # Choices in braces, operands with them, scripts, and folders to search.
# With any other test, `find` picks files that we cannot foresee.
_PLAIN_TESTS = {"-name", "-iname", "-type", "-delete", "-print", "-print0", "-depth", "-o"}


def operand_writes(command: Command) -> list[Change]:
    if command.program == "find":
        return _found(command, Change("", removes=True))
    given = Arguments(command.words)
    if given.idle:
        return []
    cwd = os.path.join(command.cwd, *given.values("--directory")) if given.program == "git" else command.cwd
    operands = [word for word in given.operands if word]
    if len(operands) <= _MAX_EXPANDED:
        operands = [each for word in operands for each in braced(word)]
    source = _names_from(command)
    if source and source is not command.parent and not any(word.startswith("-I") for word in command.prefix):
        operands.append("{}")
    if source and source.program != "find" and "{}" in operands:
        at = operands.index("{}")
        operands[at : at + 1] = [word for word in source.words[1:] if not word.startswith("-")]
    changes = [change._replace(operand=True) for change in _changes(command, given, operands, cwd)]
    if not (source and source.program == "find"):
        return changes
    marked = [change for change in changes if change.path == os.path.join(cwd, "{}")]
    others = [change for change in changes if change.path != os.path.join(cwd, "{}")]
    return others + (_found(source, marked[0]) if marked else [])


def _names_from(command: Command) -> Command | None:
    """The command whose output stands for `{}`: by `find -exec`, or through `xargs`."""
    if command.parent and command.parent.program == "find":
        return command.parent
    source = command.piped_from if "xargs" in map(spelled, command.prefix) else None
    return source if source and source.program in ("find", "echo", "ls") else None


def _changes(command: Command, given: Arguments, operands: list[str], cwd: str) -> list[Change]:
    program, paths = given.program, [os.path.join(cwd, word) for word in operands]
    if program == "git" and operands:
        program, paths = operands[0], paths[1:]
        if program in ("restore", "checkout"):
            return list(map(Change, _restored(given, paths)))
        if program not in ("rm", "mv") or given.has("--cached"):
            return []
    if program in kinds.REMOVERS:
        whole = given.has("--recursive") or program not in ("rm", "rmdir", "unlink", "shred")
        return [Change(path, removes=True, below=EVERYTHING * whole) for path in paths]
    if program == "truncate" and given.values("-s", "--size") == ["0"]:
        return [Change(path, "") for path in paths]
    if program == "tee":
        return [kinds.filled(path, *kinds.given(command), appends=given.has("--append")) for path in paths]
    if program in kinds.MOVERS or program in kinds.COPIERS:
        folders = [os.path.join(cwd, each, "") for each in given.values("--target-directory")]
        return carried([*paths, *folders], moves=program in kinds.MOVERS)
    if program in kinds.EDITORS:
        scripts = given.values("-e", "-f")
        edits = _edits(scripts or operands[:1])
        return [Change(path, edits=edits) for path in paths[not scripts :] if given.has("-i")]
    if option := kinds.OUTPUT_OPTIONS.get(program):
        return [Change(os.path.join(cwd, value)) for value in given.values(option) if value != "-"]
    if option := kinds.REWRITE_OPTIONS.get(program):
        return list(map(Change, paths[-1:] if program == "yq" else paths)) if given.has(option) else []
    return list(map(Change, paths[:1] if program == "patch" else paths))


def _restored(given: Arguments, paths: list[str]) -> list[str]:
    if given.operands[0] == "restore":
        return [] if given.has("--staged") and not given.has("--worktree") else paths
    if given.after_dashes:
        return paths[-given.after_dashes :]
    # A branch can be named like a file, but then git too needs the dashes.
    return [] if given.has("-b") or given.has("-B") else list(filter(os.path.exists, paths))


def carried(paths: list[str], *, moves: bool) -> list[Change]:
    """The last path is where the others go: a new name, or a folder."""
    if len(paths) < 2:
        return []
    *sources, target = paths
    into = len(sources) > 1 or target.endswith(("/", "/.")) or os.path.isdir(target)
    made = [os.path.join(target, os.path.basename(each)) for each in sources] if into else [target]
    return [*(Change(each, removes=True, below=EVERYTHING) for each in sources if moves), *map(Change, made)]


def _edits(scripts: list[str]) -> tuple[tuple[str, str], ...]:
    """What sed or perl takes out and puts in. A pattern stands for the text that it looks like."""
    pairs = []
    for script in (script[:10_000] for script in scripts[:_MAX_EXPANDED]):
        if insertion := re.match(_INSERTION, script):
            pairs.append(("", insertion[1]))
        else:
            pairs += [(old, new) for _, old, new in re.findall(_SUBSTITUTION, script)]
    return tuple(
        (old.replace("\\b", "").replace("\\", ""), unescaped(new).replace("\\", "")) for old, new in pairs
    )


def _found(find: Command, change: Change) -> list[Change]:
    """`change`, done to what `find` finds."""
    words = find.words[1:]
    words = words[: next((at for at, word in enumerate(words) if word in ("-exec", "-execdir")), None)]
    tests = words[next((at for at, word in enumerate(words) if word[:1] in "-!("), len(words)) :]
    names = tuple(tests[at + 1] for at, word in enumerate(tests[:-1]) if word in ("-name", "-iname"))
    plain = len(names) <= 10 and all(word in _PLAIN_TESTS for word in tests if word[:1] in "-!")
    folders = [
        os.path.join(find.cwd, each) for each in words[: len(words) - len(tests)][:_MAX_EXPANDED] or ["."]
    ]
    if not plain:
        return [change._replace(path=os.path.join(each, UNSEEN)) for each in folders]
    return [change._replace(path=each, below=names or EVERYTHING, operand=True) for each in folders]


def braced(word: str) -> list[str]:
    """The words that the shell makes of `a.{js,ts}`."""
    before, _, rest = word.partition("{")
    choices, closed, after = rest.partition("}")
    return (
        [before + each + after for each in choices.split(",")[:_MAX_EXPANDED]]
        if closed and "," in choices
        else [word]
    )
