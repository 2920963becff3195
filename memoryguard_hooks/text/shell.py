"""Just enough of the shell's grammar to see which programs a command line runs, and with what.

`shlex` will not do: it knows neither here-documents nor substitutions, and agents use both all the time.
"""

import os
import re
from itertools import pairwise

from ..system.errors import MemoryGuardError
from ..system.platforms import is_windows
from .tilde import with_home
from .wrappers import SHELLS, WINDOWS_SHELLS, is_assignment, spelled, starts, usual

UNSEEN = "$(...)"  # Stands for the output of a substitution,
BRANCH = "$(branch)"  # and this for that of one that prints the current branch.
MAX_DEPTH = 40
MAX_EXPANSION = 4_096
# For a whole command line, since variables and `eval` can make much of a little.
MAX_TOTALS = {"words": 100_000, "characters from variables": 500_000}
_OPERATOR = re.compile(r"\d?(?:&?>>|&>|>[|&]?|<<<|<<-?|<&?)(?!\()|\|[|&]?|[;&()\n]")
_PLAIN = re.compile(r"[^ \t\r\n;&|()<>'\"\\$`]+")
_QUOTED = re.compile(r'[^"\\$`]+')
_VARIABLE = r"\$(?:(\w+)|\{(\w+)(?::?-([^{}]*))?\})"  # Most commands have none, and are spared compiling it.
# Their words are text, or paths that are respelt once it is known which.
_TAKE_TEXT = {*("echo", "printf", "write-output"), *("set-content", "add-content", "ac", "new-item", "ni")}
_CURRENT_BRANCH = (
    "git branch --show-current",
    "git rev-parse --abbrev-ref HEAD",
    "git symbolic-ref --short HEAD",
)


class Command:
    def __init__(self, cwd: str, piped_from: "Command | None" = None) -> None:
        self.cwd = cwd
        self.piped_from = piped_from
        self.words: list[str] = []
        self.prefix: list[str] = []  # The assignments and wrappers before the program.
        self.starts: list[int] = []  # Where each wrapper and the program stand in `prefix + words`.
        self.program = ""
        self.shell = ""  # "powershell" or "cmd", if it is not for a POSIX shell.
        self.number = 0  # Its place among the commands of the whole line.
        self.parent: Command | None = None  # The shell, `eval` or `find` that was given this command.
        self.substituted: list[Command] = []  # The commands whose output is among its words.
        self.expanded: set[str] = set()  # The words that hold a variable or a substitution.
        self.variables: dict[str, str] = {}  # Those that the command line sets, as it leaves them.
        self.outputs: list[tuple[str, bool]] = []  # Each target, and whether it is appended to.
        self.stdin: str | None = None
        self.literal_stdin = True


def parse(text: str, cwd: str, shell: str = "") -> list[Command]:
    """Every simple command in `text`, nested ones too, with the folder that it runs in."""
    parser = _Parser(text, cwd, {}, 0, dict(MAX_TOTALS), shell)
    parser.read_list("")
    for number, command in enumerate(parser.commands):
        command.number = number
    return parser.commands


class _Parser:
    def __init__(
        self, text: str, cwd: str, variables: dict[str, str], depth: int, left: dict[str, int], shell: str
    ) -> None:
        if shell:
            from .windows_shells import from_cmd, from_powershell

            text = from_cmd(text) if shell == "cmd" else from_powershell(text)
        self.shell = shell
        self.text, self.at, self.left = text, 0, left
        self.cwd, self.variables, self.depth = cwd, variables, depth
        self.last_cwd = cwd
        self.commands: list[Command] = []
        self.documents: list[tuple[Command, str, bool, bool]] = []
        self.expanded = False

    def read_list(self, closer: str) -> None:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise MemoryGuardError(
                "payload_invalid", f"The command nests over {MAX_DEPTH} deep. Simplify it."
            )
        outer_cwd, command = self.cwd, Command(self.cwd)
        while self._skip_blanks():
            self._spend("words", 1)
            if self.text[self.at] == closer:
                self.at += 1
                break
            known = len(self.commands)
            if not (match := _OPERATOR.match(self.text, self.at)):
                command.words.append(self._word(closer))
                if self.expanded:
                    command.expanded.add(command.words[-1])
                    command.substituted += self.commands[known:]
                continue
            self.at, operator = match.end(), match[0]
            if "<" in operator or ">" in operator:
                self._redirect(command, operator, closer)
                continue
            if operator == "\n":
                self._read_documents()
                if command.piped_from and not command.words:
                    continue
            # A `case` label and the name of a new function run nothing.
            if operator != ")" and not (operator == "(" and self.text.startswith(")", self.at)):
                self._finish(command)
            while operator == ")" and self.commands and self.commands[-1] is command.piped_from:
                command = self.commands.pop()  # The label's other choices.
            if operator == "(":
                self.read_list(")")
                if self.text[match.start() - 1 : match.start()] == "=":  # An array's words.
                    del self.commands[known:]
            command = Command(self.cwd, command if operator in ("|", "|&") else None)
        self._finish(command)
        self.cwd = outer_cwd
        self.depth -= 1

    def _spend(self, what: str, amount: int) -> None:
        self.left[what] -= amount
        if self.left[what] < 0:
            raise MemoryGuardError(
                "payload_invalid", f"The command has over {MAX_TOTALS[what]:,} {what}. Split it up."
            )

    def _skip_blanks(self) -> bool:
        while self.at < len(self.text):
            if self.text[self.at] == "#":
                self.at = self._end("\n", self.at)
            elif self.text.startswith("\\\n", self.at):
                self.at += 2
            elif self.text[self.at] in " \t\r":
                self.at += 1
            else:
                return True
        return False

    def _end(self, mark: str, start: int) -> int:
        end = self.text.find(mark, start)
        return len(self.text) if end < 0 else end

    def _word(self, closer: str) -> str:
        text, start, parts, quoted, expanded = self.text, self.at, [], False, False
        while self.at < len(text):
            character = text[self.at]
            if match := (_QUOTED if quoted else _PLAIN).match(text, self.at):
                parts.append(match[0])
                self.at = match.end()
            elif character == '"':
                quoted = not quoted
                self.at += 1
            elif character == "'":
                end = self._end("'", self.at + 1)
                parts.append(text[self.at + 1 : end])
                self.at = end + 1
            elif character == "\\":
                escaped = text[self.at + 1 : self.at + 2]
                parts.append("\\" * (quoted and escaped not in '"\\$`\n') + escaped.strip("\n"))
                self.at += 2
            elif not quoted and text.startswith("$'", self.at):
                parts.append(self._escaped_string())
            elif (
                character == "$"
                or (character == "`" and (quoted or closer != "`"))
                or text.startswith(("<(", ">("), self.at)
            ):
                parts.append(self._expansion())
                expanded = True
            else:
                break
        self.expanded = expanded
        word = "".join(parts)
        name, equals, value = word.partition("=")
        if text.startswith("~", start):
            return with_home(word)
        return name + equals + with_home(value) if text.startswith(f"{name}=~", start) else word

    def _escaped_string(self) -> str:
        match = re.compile(r"\$'((?:[^'\\]|\\.)*+)'?", re.DOTALL).match(self.text, self.at)
        assert match
        self.at = match.end()
        return unescaped(match[1]).replace("\\'", "'")

    def _expansion(self) -> str:
        if match := re.compile(_VARIABLE).match(self.text, self.at):
            self.at = match.end()
            default = with_home(os.path.expandvars(match[3] or ""))
            name = match[1] or match[2]
            known = self.cwd if name == "PWD" else self.variables.get(name, os.environ.get(name))
            value = (known or default or match[0])[:MAX_EXPANSION]
            self._spend("characters from variables", len(value))
            return value
        if self.text.startswith("$((", self.at):  # Arithmetic, in which << opens no here-document.
            self.at = self._end("))", self.at) + 2
            return "$((...))"
        for opener, closer in (("$(", ")"), ("<(", ")"), (">(", ")"), ("`", "`")):
            if self.text.startswith(opener, self.at):
                self.at += len(opener)
                known_commands = len(self.commands)
                self.read_list(closer)
                return _printed(self.commands[-1]) if len(self.commands) == known_commands + 1 else UNSEEN
        self.at += 1
        return "$"

    def _redirect(self, command: Command, operator: str, closer: str) -> None:
        self._skip_blanks()
        start = self.at
        target = self._word(closer)
        if operator.endswith("<<<"):
            command.stdin, command.literal_stdin = target, not self.expanded
        elif "<<" in operator:
            quoted = self.text[start : self.at] != target
            self.documents.append((command, target, quoted, operator.endswith("-")))
        elif (
            ">" in operator and target and not (operator.endswith("&") and target.strip("-0123456789") == "")
        ):
            command.outputs.append((target, ">>" in operator))

    def _read_documents(self) -> None:
        documents, self.documents = self.documents, []
        for command, delimiter, quoted, strip_tabs in documents:
            lines = []
            while self.at < len(self.text):
                end = self._end("\n", self.at)
                line, self.at = self.text[self.at : end].rstrip("\r"), end + 1
                line = line.lstrip("\t") if strip_tabs else line
                if line == delimiter:
                    break
                lines.append(line)
            command.stdin = "\n".join(lines)
            command.literal_stdin = quoted or not any(mark in command.stdin for mark in "$`\\")

    def _finish(self, command: Command) -> None:
        command.shell = self.shell
        self._unwrap(command)
        if self.shell or is_windows():
            _respell_paths(command)
        words = command.words
        if words or command.outputs:
            self.commands.append(command)
        if script := _inner_script(command, self.depth):
            self._read_script(command, script)
        elif command.program in ("cd", "pushd", "chdir", "set-location", "push-location"):
            folders = [word for word in words[1:] if not word.startswith("-") and word.lower() != "/d"]
            target = self.last_cwd if words[1:] == ["-"] else folders[0] if folders else with_home("~")
            self.cwd, self.last_cwd = _moved(self.cwd, target), self.cwd
        elif command.program in ("popd", "pop-location"):
            self.cwd = self.last_cwd
        elif command.program == "for" and len(words) > 3:
            self.variables[words[1]] = words[3]
        elif command.program == "find":
            self._finish_actions(command)

    def _read_script(self, command: Command, script: str) -> None:
        shell = WINDOWS_SHELLS.get(command.program, "" if command.program in SHELLS else self.shell)
        inner = _Parser(script, command.cwd, self.variables, self.depth, self.left, shell)
        inner.read_list("")
        for each in inner.commands:
            each.parent = each.parent or command
        self.commands += inner.commands

    def _unwrap(self, command: Command) -> None:
        """Set apart what comes before the real program, noting assignments on the way."""
        words = command.words
        program = ""
        for at, word in enumerate(words[:9]):
            if word.startswith("-m") and word[2:] and usual(spelled(program)) == "python":
                words[at : at + 1] = "-m", word[2:]  # Its module can be joined to the option.
                break
            program = program if word.startswith("-") else word
        command.starts = starts(words)
        for number, (start, following) in enumerate(pairwise(command.starts), 1):
            if _has_a_script(words[start:following]):
                del command.starts[number:]  # What follows is a script, which is read by itself.
                break
        at = command.starts[-1] if command.starts else len(words)
        command.program = spelled(words[at]) if command.starts else ""
        command.prefix, command.words, command.variables = words[:at], words[at:], self.variables
        for word in filter(is_assignment, words if command.program == "export" else command.prefix):
            name, _, self.variables[name] = word.partition("=")
        for option, value in pairwise(command.prefix):
            if option in ("-C", "--chdir", "--directory"):
                command.cwd = _moved(command.cwd, value)

    def _finish_actions(self, find: Command) -> None:
        """The commands after each `-exec`."""
        action = None
        for word in [*find.words[:1_000], ";"] if find.parent is None else ():
            if action and word in (";", "+"):
                self._finish(action)
                action = None
            elif action:
                action.words.append(word)
            elif word in ("-exec", "-execdir", "-ok"):
                action = Command(find.cwd)
                action.parent, action.expanded = find, find.expanded


def unescaped(text: str) -> str:
    return text.replace("\\n", "\n").replace("\\t", "\t")


def _respell_paths(command: Command) -> None:
    from .windows_shells import as_path

    backslashes = bool(command.shell)
    command.outputs = [(as_path(path, backslashes=backslashes), adds) for path, adds in command.outputs]
    if command.program not in _TAKE_TEXT:
        paths = [as_path(word, backslashes=backslashes) for word in command.words]
        command.expanded |= {
            new for old, new in zip(command.words, paths, strict=True) if old in command.expanded
        }
        command.words = paths


def _moved(cwd: str, folder: str) -> str:
    return os.path.normpath(os.path.join(cwd, folder))[:MAX_EXPANSION]


def _printed(command: Command) -> str:
    """What a substitution stands for, where its command tells."""
    if command.words == ["pwd"]:
        return command.cwd
    if command.program == "join-path":
        return "/".join(word for word in command.words[1:] if not word.startswith("-"))
    if command.words == ["cat"] and command.stdin is not None:  # As for a commit's message.
        return command.stdin
    if command.words[:-1] in (["which"], ["command", "-v"]):
        return command.words[-1]
    return BRANCH if " ".join(command.words) in _CURRENT_BRANCH else UNSEEN


def _has_a_script(words: list[str]) -> bool:
    if (program := spelled(words[0])) in WINDOWS_SHELLS:
        from .windows_shells import script_start

        return bool(script_start(program, words))
    return program in SHELLS and bool(_script_option(words))


def _script_option(words: list[str]) -> int:
    """Where a shell's `-c` stands, or 0."""
    return next((at for at, word in enumerate(words) if word[:1] == "-" != word[1:2] and "c" in word), 0)


def _inner_script(command: Command, depth: int) -> str | None:
    words, source = command.words, command.piped_from
    if command.program in ("eval", "invoke-expression") or (command.shell and command.program == "iex"):
        return " ".join(words[1:])
    if command.program in WINDOWS_SHELLS:
        from .windows_shells import script

        return script(command.program, words)
    if command.program == "trap":
        return "".join(words[1:2])
    if command.program in SHELLS and "-n" not in words[1:2]:
        if at := _script_option(words):
            return next((word for word in words[at:] if not word.startswith("-")), None)
        if source and command.stdin is None:
            return " ".join(source.words[1:]) if source.program in ("echo", "printf") else source.stdin
        return command.stdin
    # A whole command line in one word, as for `watch` or in a variable. A variable can name itself.
    given = words and " " in words[0] and (len(command.starts) > 1 or words[0] in command.expanded)
    given = given and not command.shell  # There it is a path with a space.
    return " ".join(words) if given and depth < 5 else None
