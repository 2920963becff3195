"""One program's words as subcommands, operands and options, each in its usual spelling."""

from functools import cache, lru_cache

from ..text.wrappers import spelled, usual
from . import programs

_OFF = ("false", "none")  # As in `--dry-run=none`.
_VERSION = (["version"], ["compose", "version"])
_MAX_SUBCOMMANDS = 3
_MAX_JOINED = 30  # Short options in one word.


class Arguments:
    def __init__(self, words: list[str], name: str = "") -> None:
        """`words` starts with the program. With a `name`, they are read as if that one stood there."""
        self.words, self.name = words, name or spelled(words[0])
        self.program = usual(self.name)
        self.operands: list[str] = []  # Subcommands come first.
        self.options: dict[str, list[str | None]] = {}  # Each value that it was given, or None.
        # By an operand's place, the option before it, whose value it is if that takes one.
        self.follows: dict[int, str] = {}
        self.after_dashes = 0  # How many operands follow `--`.
        self._syntax = _syntax((self.program,), passed=False)
        self._read(["compose"] * (self.name == "docker-compose") + words[1:])

    def has(self, option: str) -> bool:
        return any(value not in _OFF for value in self.options.get(option, ()))

    def values(self, *options: str) -> list[str]:
        return [value for option in options for value in self.options.get(option, ()) if value is not None]

    def spelling(self, option: str) -> str:
        """`option`, or what may be its other form here: `-q` for `--quiet`, if the tables know neither."""
        if option[:1] != "-" or option.startswith("--no-") or self._syntax.knows(option):
            return option
        # The short form is the long one's second dash and first letter.
        alike = (each for each in self.options if option == each[1:3] or each == option[1:3])
        return next((each for each in alike if not self._syntax.knows(each)), option)

    @property
    def depth(self) -> int | None:
        return self._syntax.depth

    @property
    def idle(self) -> bool:
        """Whether it only asks for help or for the version, or is a dry run."""
        words, has_subcommands = self.words[1:], self.depth != 0
        # npm keeps the option to itself, and runs the script.
        kept = self.program == "npm" and self.operands[:1] == ["run"] and "--" not in words
        return (
            any(map(self.has, ("--help", "--dryrun")))
            or (self.has("--dry-run") and not kept)
            or (words[-1:] == ["--version"] and len(self.operands) < 2 and self.has("--version"))
            or (words[-1:] == ["-h"] and self.has("-h") and self.program not in programs.H_IS_NOT_HELP)
            or words in (["-V"], ["-version"])
            or (words == ["-v"] and self.program in programs.V_IS_VERSION)
            or (has_subcommands and (self.operands[:1] == ["help"] or self.operands in _VERSION))
            or (self.program == "aws" and words[-1:] == ["help"])
        )

    def _read(self, words: list[str]) -> None:
        rest, last = iter(words), ""
        for word in rest:
            if word == "--":
                if self.program in programs.SCRIPT_MANAGERS:  # The script's options follow.
                    continue
                count = len(self.operands)
                self.operands += rest
                self.after_dashes = len(self.operands) - count
            elif word.startswith("-") and word[1:2].strip():
                for option, value in self._split(word):
                    given = (
                        next(rest, None) if value is None and self._syntax.takes_a_value(option) else value
                    )
                    names = self._syntax.names(option, given)
                    for name in names:
                        self.options.setdefault(name, []).append(given)
                    last = names[0] if given is None else ""
            elif self.program == "cargo" and word.startswith("+"):
                self.options["--toolchain"] = [word[1:]]
            else:
                if last:
                    self.follows[len(self.operands)], last = last, ""
                self._add(word)

    def _split(self, word: str) -> list[tuple[str, str | None]]:
        """The options in one word, each with the value that is joined to it."""
        name, equals, value = word.partition("=")
        # Nothing but its length tells an unknown program's `-force` from its `-rf`.
        long = self._syntax.one_dash or (self.program not in programs.SYNTAX and len(name) > 5)
        if name.startswith("--") or (long and len(name) > 2):
            return [("--" + name.lstrip("-"), value if equals else None)]
        found: list[tuple[str, str | None]] = []
        for at, letter in enumerate(word[1 : _MAX_JOINED + 1], 2):
            option, rest = f"-{letter}", word[at:]
            joined = (
                self._syntax.takes_a_value(option)
                or option in self._syntax.attached
                or not rest[:1].isalpha()
            )
            if rest and joined and not letter.isdigit():
                return [*found, (option, rest.removeprefix("="))]
            found.append((option, None))
        return found

    def _add(self, word: str) -> None:
        self.operands.append(word)
        if len(self.operands) > _MAX_SUBCOMMANDS:
            return
        self.operands = _respelt(self.program, self.operands)
        known = (self.program, *self.operands)
        while known[1:] and " ".join(known) not in programs.SYNTAX:
            known = known[:-1]
        self._syntax = _syntax(known, passed=len(known) <= len(self.operands))


class _Syntax:
    """All that the tables say of a program and its subcommands. `passed`: a further word has been read."""

    def __init__(self, command: tuple[str, ...], *, passed: bool) -> None:
        self.same: dict[str, list[str]] = {}
        self.valued: set[str] = set()
        self.attached: set[str] = set()
        self.depth: int | None = None
        self.one_dash = False
        for count in range(1, len(command) + 1):
            for entry in programs.SYNTAX.get(" ".join(command[:count]), ()):
                self.depth = self.depth if entry.depth is None else entry.depth
                self.one_dash |= entry.one_dash
                if not (entry.leading and (passed or count < len(command))):
                    self.same |= {other: names.split(",") for other, names in _pairs(entry.same).items()}
                    self.valued |= {self.names(option)[0] for option in entry.valued.split()}
                    self.attached |= {*entry.attached.split()}

    def names(self, option: str, value: str | None = None) -> list[str]:
        return self.same.get(f"{option}:{value}") or self.same.get(option, [option])

    def knows(self, option: str) -> bool:
        return option in self.same or option in self.valued or [option] in self.same.values()

    def takes_a_value(self, option: str) -> bool:
        return self.names(option)[0] in self.valued


_syntax = lru_cache(256)(_Syntax)


def _respelt(program: str, words: list[str]) -> list[str]:
    """A program's first few operands, of which the last is new, with its subcommands spelt as usual."""
    others = _pairs(programs.SUBCOMMANDS.get(program, ""))
    for key in (",".join(words), ",".join([*words[:-1], "*"])):
        if key in others:
            return others[key].split(",") if others[key] else []
    own = programs.OWN_SUBCOMMANDS.get(program)
    if own and len(words) == 1 and words[0] not in (*own.split(), "*"):
        return ["run", *words]
    if program in ("kubectl", "oc") and len(words) == 2 and words[0] in programs.KUBERNETES_VERBS:
        kind, *name = words[1].split("/", 1)
        short, singular = _pairs(programs.KUBERNETES_KINDS), kind.lower().removesuffix("s")
        return [words[0], short.get(kind) or short.get(singular, singular), *name]
    return words


@cache
def _pairs(table: str) -> dict[str, str]:
    return {other: name for other, _, name in (pair.partition("=") for pair in table.split())}
