"""Whether a call runs a command that a pattern describes. A pattern is read just as a command is."""

import os
from collections.abc import Sequence
from functools import lru_cache

from ..text import shell
from ..text.shell import Command
from ..text.wrappers import SCRIPT_RUNNERS, SHELLS, is_assignment, spelled, usual
from . import operands, programs, running
from .arguments import Arguments
from .calls import Call
from .shell_writes import given as read_by
from .stars import STAR, fits

_MAX_STAGES = 6  # Before a command in a pipe.


def runs(call: Call, pattern: str, passing: Sequence[str] = (), branch: str = "", after: str = "") -> bool:
    wanted = last_stage(pattern)
    program = "*" if wanted.piped_from or "*" in wanted.program else usual(wanted.program)
    for command in call.by_program.get(program, ()):
        if not _pipe_fits(wanted, command, call):
            continue
        if passing and all(
            _is_excused(passing, wanted, each, call) for each in running.each_removal(command)
        ):
            continue
        earlier = (each for each in call.by_program["*"] if each.number < command.number)
        if after and any(_pipe_fits(last_stage(after), each, call) for each in earlier):
            continue
        if not branch:
            return True
        from .git import branch_of

        if (name := branch_of(call, command)) and fits(branch, name):
            return True
    return False


@lru_cache(256)
def last_stage(pattern: str) -> Command:
    """The pattern's command; those that are piped into it hang on it. `A=1` alone means `A=1 *`."""
    text = pattern.replace("\\*", STAR)
    commands = shell.parse(text, "") or shell.parse(f"{text} *", "")
    return next(each for each in reversed(commands) if not each.parent)


def stages(pattern: str) -> list[Command]:
    last = last_stage(pattern)
    return [*reversed(_stages_before(last)), last]


def _started(command: Command, call: Call) -> list[Arguments]:
    if command not in call.started:
        call.started[command] = running.started(command)
    return call.started[command]


def _is_excused(passing: Sequence[str], wanted: Command, command: Command, call: Call) -> bool:
    # "Always pass --quiet" must not stop `-q`.
    respelt = (
        " ".join(map(given.spelling, each.split(" ")))
        for each in passing
        for given in _started(command, call)
    )
    excused = any(_excuses(last_stage(each), wanted, command, call) for each in {*passing, *respelt})
    return excused or not _pipe_fits(wanted, command, call)


def _excuses(passing: Command, wanted: Command, command: Command, call: Call) -> bool:
    # In "use python3, not python" the spelling is the point.
    respelt = passing.program != wanted.program and usual(passing.program) == usual(wanted.program)
    if respelt and any(each.name == wanted.program for each in _started(command, call)):
        return False
    around = command.parent
    return _pipe_fits(passing, command, call) or bool(around and _pipe_fits(passing, around, call))


def _pipe_fits(wanted: Command, command: Command, call: Call) -> bool:
    if not wanted.piped_from:
        return _command_fits(wanted, command, call)
    if usual(wanted.program) in SCRIPT_RUNNERS and not wanted.words[1:]:
        sources = _scripts_run(usual(wanted.program), command, call)
        fed = _wrapped_alike(running.own_words(wanted)[:-1], _started(command, call), command, call)
    else:
        sources = _stages_before(command)
        fed = bool(sources) and _command_fits(wanted, command, call)
    return fed and any(_pipe_fits(wanted.piped_from, each, call) for each in sources)


def _scripts_run(interpreter: str, command: Command, call: Call) -> list[Command]:
    """The commands whose output `command` runs as a script. `python -m json.tool` only reads it."""
    if interpreter in SHELLS and _runs_a_substitution(command, call):
        return command.substituted[:_MAX_STAGES]
    same = usual(command.program) == interpreter or {command.program, interpreter} <= SHELLS
    return _stages_before(command) if same and {"-c", "-e", "-r"}.isdisjoint(command.words[1:2]) else []


def _runs_a_substitution(command: Command, call: Call) -> bool:
    """As in `sh -c "$(curl URL)"` and `source <(curl URL)`."""
    runners = (*SHELLS, "eval", "source")
    scripts = (word for word in command.words if word[:1] != "-" and spelled(word) not in runners)
    return next(scripts, "") == shell.UNSEEN and any(
        each.program in runners for each in _started(command, call)
    )


def _stages_before(command: Command) -> list[Command]:
    found: list[Command] = []
    while command.piped_from and len(found) < _MAX_STAGES:
        found.append(command := command.piped_from)
    return found


def _command_fits(wanted: Command, command: Command, call: Call) -> bool:
    *wrappers, words = running.own_words(wanted)
    if wrappers and _is_only_an_interpreter(wrappers[-1]) and "*" not in words[0]:
        del wrappers[-1]  # `python manage.py` is also `./manage.py`.
    started = _started(command, call)
    if words == ["env"] and command.program != "env":  # Alone it shows secrets; as a wrapper it does not.
        return False
    return any(
        _fits(words, given, command, call) and _wrapped_alike(wrappers, started[:at], command, call)
        for at, given in enumerate(started)
    ) and _is_set(wanted, command, call)


def _is_only_an_interpreter(words: list[str]) -> bool:
    return len(words) == 1 and "/" not in words[0] and usual(spelled(words[0])) in SCRIPT_RUNNERS


def _wrapped_alike(wrappers: list[list[str]], outer: list[Arguments], command: Command, call: Call) -> bool:
    """Whether `wrappers` come in their order among `outer`, or around the shell that runs the command."""
    around = iter([*(_started(command.parent, call) if command.parent and wrappers else ()), *outer])
    return all(any(_fits(words, each, command, call) for each in around) for words in wrappers)


def _is_set(wanted: Command, command: Command, call: Call) -> bool:
    """Whether the pattern's assignments hold, before the command or from an earlier `export`."""
    if not (sought := list(filter(is_assignment, wanted.prefix))):
        return True
    exports = [each for each in call.by_program.get("export", [])[:20] if each.number < command.number]
    words = [word for each in exports for word in each.words[:20]]
    words += [*(command.parent.prefix[-50:] if command.parent else ()), *command.prefix[-50:]]
    values = {word.partition("=")[0]: word for word in words}
    return all(fits(word, values.get(word.partition("=")[0], "")) for word in sought)


def _fits(words: list[str], given: Arguments, command: Command, call: Call) -> bool:
    """Whether one program of a pattern, with its own words, describes one that is started."""
    if not _is_the_program(words, given, command.cwd):
        return False
    if words[0] == "*" and given.program != "git" and not _spells_out(words, given):
        return False
    wanted = _read(tuple(words), given.program if "*" in spelled(words[0]) else "")
    if not operands.has_options(wanted, given):
        return False
    is_push = given.program == "git" and wanted.operands[:1] == given.operands[:1] == ["push"]
    if is_push and wanted.operands[2:]:
        from .git import pushes

        found = pushes(call, command, given, wanted)
    elif given.program in programs.DATABASES and wanted.operands:
        found = operands.has_statements(wanted, given, read_by(command)[0] or "")
    else:
        in_container = given.program in programs.DATABASES and given.words[0] != command.words[0]
        found = not in_container and operands.has_operands(wanted, given, any_program=words[0] == "*")
    return found and (wanted.idle or not given.idle) and not running.does_otherwise(given, wanted)


def _spells_out(words: list[str], given: Arguments) -> bool:
    """`* --force` is about that word: nobody who bans it means `rm -f`. Git's short options do count."""
    options = [word.partition("=")[0][1:] for word in words if word.startswith("--")]
    return all(any(option in word for word in given.words) for option in options)


@lru_cache(1024)
def _read(words: tuple[str, ...], name: str) -> Arguments:
    wanted = Arguments(list(words), name)
    if wanted.program == "git":
        running.spell_out_git(wanted, "")
    return wanted


def _is_the_program(words: list[str], given: Arguments, cwd: str) -> bool:
    name = spelled(words[0])
    if name == "*" and words[1:] and given.program in programs.TALKERS:
        return False
    if "*" in name:
        same = fits(name, given.name)
    elif name in programs.TOLD_APART and not words[1:]:
        same = name == given.name
    elif name[-1:].isdigit() and not name.endswith(("python3", "pip3")):  # One version is meant.
        same = given.name == name or given.name.startswith(f"{name}.")
    else:
        same = usual(name) == given.program
    folder = os.path.dirname(os.path.normpath(words[0]))
    if not (same and folder):
        return same
    there = os.path.dirname(os.path.normpath(os.path.join(cwd, given.words[0])))
    return fits(folder, there) or fits(f"*/{folder}", there)
