"""Just enough of the shell's grammar to see which programs a command line runs, and with what.

`shlex` will not do: it knows neither here-documents nor substitutions, and agents use both all the time.
"""

import os
import re

from ..system.errors import MemoryGuardError
from .tilde import with_home

MAX_DEPTH = 40
MAX_EXPANSION = 4_096
# For a whole command line, since variables and `eval` can make much of a little.
MAX_TOTALS = {"words": 100_000, "characters from variables": 500_000}
_OPERATOR = re.compile(r"\d?(?:&?>>|&>|>[|&]?|<<<|<<-?|<&?)|\|\|?|[;&()\n]")
_PLAIN = re.compile(r"[^ \t\r\n;&|()<>'\"\\$`]+")
_QUOTED = re.compile(r'[^"\\$`]+')
_VARIABLE = re.compile(r"\$(?:(\w+)|\{(\w+)(?::?-([^{}]*))?\})")
KEYWORDS = {"!", "{", "if", "then", "elif", "else", "while", "until", "do"}
SHELLS = {"sh", "bash", "zsh", "dash", "ksh"}
# Programs that run the command which follows their own options.
WRAPPERS = {"sudo", "env", "command", "builtin", "exec", "nohup", "nice", "time", "timeout", "xargs", "uvx"}


class Command:
    def __init__(self, cwd: str, piped_from: "Command | None" = None) -> None:
        self.cwd = cwd
        self.piped_from = piped_from
        self.words: list[str] = []
        self.prefix: list[str] = []  # The assignments and wrappers before the program.
        self.expanded: set[str] = set()  # The words that hold a variable or a substitution.
        self.variables: dict[str, str] = {}  # As the whole command line leaves them.
        self.outputs: list[tuple[str, bool]] = []  # Each target, and whether it is appended to.
        self.stdin: str | None = None
        self.literal_stdin = True

    @property
    def program(self) -> str:
        return os.path.basename(self.words[0]).lower().removesuffix(".exe") if self.words else ""


def parse(text: str, cwd: str) -> list[Command]:
    """Every simple command in `text`, nested ones too, with the folder that it runs in."""
    parser = _Parser(text, cwd, dict(os.environ), 0, dict(MAX_TOTALS))
    parser.read_list("")
    return parser.commands


class _Parser:
    def __init__(
        self, text: str, cwd: str, variables: dict[str, str], depth: int, left: dict[str, int]
    ) -> None:
        self.text, self.at, self.left = text, 0, left
        self.cwd, self.variables, self.depth = cwd, variables, depth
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
            if not (match := _OPERATOR.match(self.text, self.at)):
                command.words.append(self._word(closer))
                if self.expanded:
                    command.expanded.add(command.words[-1])
                continue
            self.at, operator = match.end(), match[0]
            if "<" in operator or ">" in operator:
                self._redirect(command, operator, closer)
                continue
            if operator == "\n":
                self._read_documents()
            self._finish(command)
            if operator == "(":
                self.read_list(")")
            command = Command(self.cwd, command if operator == "|" else None)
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
            elif character == "$" or (character == "`" != closer) or (quoted and character == "`"):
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

    def _expansion(self) -> str:
        if match := _VARIABLE.match(self.text, self.at):
            self.at = match.end()
            default = with_home(os.path.expandvars(match[3] or ""))
            known = self.cwd if match[0] == "$PWD" else self.variables.get(match[1] or match[2])
            value = (known or default or match[0])[:MAX_EXPANSION]
            self._spend("characters from variables", len(value))
            return value
        if self.text.startswith("$((", self.at):  # Arithmetic, in which << opens no here-document.
            self.at = self._end("))", self.at) + 2
            return "$((...))"
        for opener, closer in (("$(", ")"), ("`", "`")):
            if self.text.startswith(opener, self.at):
                self.at += len(opener)
                self.read_list(closer)
                return "$(...)"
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
        words = self._unwrapped(command.words)
        command.prefix, command.words = command.words[: len(command.words) - len(words)], words
        command.variables = self.variables
        if words or command.outputs:
            self.commands.append(command)
        if command.program in ("cd", "pushd"):
            folders = [word for word in words[1:] if not word.startswith("-")]
            folder = os.path.join(self.cwd, folders[0] if folders else with_home("~"))
            self.cwd = os.path.normpath(folder)[:MAX_EXPANSION]
        elif command.program == "for" and len(words) > 3:
            self.variables[words[1]] = words[3]
        elif script := _inner_script(command):
            inner = _Parser(script, self.cwd, self.variables, self.depth, self.left)
            inner.read_list("")
            self.commands += inner.commands

    def _unwrapped(self, words: list[str]) -> list[str]:
        """Drop what comes before the real program, noting assignments on the way."""
        wrapped = False
        for at, word in enumerate(words):
            name, equals, value = word.partition("=")
            if equals and name.isidentifier():
                self.variables[name] = value
            elif os.path.basename(word) in WRAPPERS or word == "export" or words[at + 1 : at + 2] == ["run"]:
                wrapped = True
            elif word not in KEYWORDS and not (wrapped and (word == "run" or word[:1] in "-0123456789")):
                return words[at:]
        return []


def _inner_script(command: Command) -> str | None:
    words = command.words
    if command.program == "eval":
        return " ".join(words[1:])
    if command.program not in SHELLS:
        return None
    flags = [at for at, word in enumerate(words[:-1]) if word[:1] == "-" != word[1:2] and "c" in word]
    return words[flags[0] + 1] if flags else command.stdin
