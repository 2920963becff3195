"""What one file says on its own: its symbols, the names it offers, and the references it makes."""

import json
import os
import re
import sys
import time
import zlib
from functools import cache
from importlib import import_module
from importlib.machinery import PathFinder
from typing import Any, NamedTuple

import tree_sitter

from ..languages import package_of
from .language import BUILTIN, CALL, NOTHING, SUPER, TYPES, UNKNOWN, Expression, Language
from .masking import suspects_in
from .walker import BASES, FIELD, IMPORTED, MAX_STEPS, PACKAGES, STARS, VALUE, Scope, Walker

_HOLDERS = TYPES | {"extension"}
_UNSEEN = ("object", "variable")  # Their members are never bare names.
_BLANKS = bytes(byte if byte == ord("\n") else ord(" ") for byte in range(256))
# A file's budget of CPU time in the parser, which is several times what ordinary code takes.
PARSE_SECONDS, PARSE_SECONDS_PER_BYTE = 0.5, 2e-6
_CHUNK = 4096
TOO_SLOW = 2


class Facts(NamedTuple):
    symbols: list[tuple[str, str, str, int, int, int, str]]  # As in the table `symbols`.
    names: list[tuple[str, str, str]]  # As in the table `names`.
    references: bytes  # Compressed JSON: kind, source symbol, expression, then each line.
    partial: int  # 1 after a syntax error, or TOO_SLOW.
    suspects: list[str]  # The names that must be screened for secrets before all this is stored.


def digest(data: bytes) -> int:
    """Two checksums side by side, because importing hashlib would take an eighth of a hook's time."""
    return zlib.crc32(data) << 31 ^ zlib.adler32(data)


def handle(language: Language, name: str, is_member: bool) -> str:
    """What a guess and the symbols that it may mean have in common."""
    dot = "." if is_member and not language.implicit_self else ""
    return f"{language.family or language.name}:{dot}{name}"


def extension(language: Language, name: str) -> str:
    """Extension methods have handles of their own, so that a builtin's method can mean nothing else."""
    return handle(language, f"+{name}", False)


def type_space(language: Language) -> str:
    """Where the table `names` lists a project's types, and those that each extension method extends."""
    return f"types:{language.family or language.name}"


def extract(language: Language | None, path: str, source: bytes) -> Facts:
    """Without a language the file is a manifest, whose text is kept."""
    parts = path.split("/")
    names = [("", tail, "") for tail in {parts[-1], "/".join(parts[-2:])}]
    names.append((path, "", "" if language else source.decode()))
    if language is None:
        names += [(package, "", "")] if (package := package_of(path, source)) else []
        return Facts([], names, b"", False, suspects_in([], names, []))
    walker = Walker(language, path, source)
    # A file that is given up stays in the graph, empty, so that its names are not taken for lost.
    if root := _parse(language, source):
        walker.walk(root)
    scopes = _Scopes(walker)
    symbols = _symbols(walker)
    for key, value in scopes.offered().items():
        names.append((path, key, value))
        # A package shares what its files define, not what they import.
        if "." in key or value.startswith("define\t"):
            names += [(package, key, value) for package in walker.packages]
    if language.capital_types:
        types = {row[1] for row in symbols if row[2] in TYPES or row[2] == "alias"}
        names += [(type_space(language), name, "") for name in types]
    extended: dict[str, list[str]] = {}
    for qualified, owner in walker.extensions.items():
        extended.setdefault(extension(language, qualified.rpartition(".")[2]), []).append(owner)
    names += [(type_space(language), key, "\n".join(owners)) for key, owners in extended.items()]
    if walker.packages:
        names += [(package, "", "") for package in walker.packages]
        names.append((path, PACKAGES, "\n".join(walker.packages)))
    references = scopes.references({row[0] for row in symbols})
    packed = zlib.compress(json.dumps(references, check_circular=False).encode(), 1)
    partial = walker.partial if root else TOO_SLOW
    return Facts(symbols, names, packed, partial, suspects_in(symbols, names, references))


def _parse(language: Language, text: bytes) -> tree_sitter.Node | None:
    """Some texts take a grammar quadratic time. Fed in pieces, the parser can be told that the file ends."""
    if language.noise:
        text = re.sub(language.noise, lambda match: match[0].translate(_BLANKS), text)
    parser = _parser(*language.grammar)
    deadline = time.thread_time() + PARSE_SECONDS + PARSE_SECONDS_PER_BYTE * len(text)

    def piece(start: int, _: object) -> bytes:
        return text[start : start + _CHUNK] if time.thread_time() < deadline else b""

    tree = parser.parse(piece)
    return tree.root_node if time.thread_time() < deadline else None


@cache
def _parser(package: str, function: str) -> tree_sitter.Parser:
    # Importing a grammar's package costs 29 ms, nearly all in importlib.resources; its extension does not.
    found = None if package in sys.modules else PathFinder.find_spec(package)
    spec = found and PathFinder.find_spec(f"{package}._binding", found.submodule_search_locations)
    grammar = spec and spec.loader and spec.loader.create_module(spec)
    if not hasattr(grammar, function):
        grammar = import_module(package)
    return tree_sitter.Parser(tree_sitter.Language(getattr(grammar, function)()))


def _symbols(walker: Walker) -> list[tuple[str, str, str, int, int, int, str]]:
    """Definitions that share a qualified name, such as overloads, are one symbol."""
    source, language = walker.source, walker.language
    defined = {span[0].name for span in walker.spans if span[0].kind != "extension"}
    inheriting = {scope.name for scope, _, _ in walker.bases}
    found = {"": (os.path.basename(walker.path), "file", 1, source.count(b"\n", 0, -1) + 1, "")}
    # A symbol's own text leaves out the symbols inside it, so that editing a method changes only that.
    texts: dict[str, list[bytes]] = {"": []}
    enclosing, position = [("", len(source))], 0

    def advance(to: int) -> None:
        nonlocal position
        if to > position:
            texts[enclosing[-1][0]].append(source[position:to].strip())
            position = to

    for scope, name, line, end_line, start, end in walker.spans:
        qualified, kind = scope.name, scope.kind
        if kind == "extension" and (qualified in defined or qualified not in inheriting):
            continue
        while len(enclosing) > 1 and enclosing[-1][1] <= start:
            advance(enclosing[-1][1])
            enclosing.pop()
        advance(start)
        enclosing.append((qualified, end))
        texts.setdefault(qualified, [])
        if old := found.get(qualified):
            found[qualified] = (*old[:3], old[3] if kind == "variable" else end_line, old[4])
            continue
        outer = scope.parent.kind if scope.parent else ""
        is_member = outer in _HOLDERS or outer == "object"
        guessable = kind in TYPES or kind in ("function", "method")
        guessable &= is_member or outer in ("file", "namespace")
        guess = (
            extension(language, name) if qualified in walker.extensions else handle(language, name, is_member)
        )
        found[qualified] = name, kind, line, end_line, guess if guessable else ""
    while enclosing:
        advance(enclosing[-1][1])
        enclosing.pop()
    return [
        (qualified, name, kind, line, end_line, digest(b"".join(texts[qualified])), guess)
        for qualified, (name, kind, line, end_line, guess) in found.items()
    ]


def _may_be_ours(kind: str, value: Expression, language: Language) -> bool:
    if value == UNKNOWN or value[-1] in (CALL, SUPER):
        return False
    if kind == "value":
        return value[0] not in ("builtin", "unknown")
    if value[0] != "builtin":
        return True
    # A builtin's own method is not ours, but one of whatever it holds may be: `carts.get(key).add()`.
    return len(value) - value.count(CALL) > (2 if language.extension_methods else 3)


def _is_named_after_its_type(scope: Scope, name: str) -> bool:
    """After C#'s `Color Color { get; }` the name may mean either, and the type serves for both."""
    return scope.kind == "property" and scope.names.get(VALUE, (0, ()))[1] == ("name", name, CALL)


class _Scopes:
    """Replaces the local names in expressions, so that what is left can be resolved without the source."""

    def __init__(self, walker: Walker) -> None:
        self.walker, self.language = walker, walker.language
        self.reading: set[tuple[Scope, str]] = set()

    def offered(self) -> dict[str, str]:
        """What other files can reach, by qualified name. Tabs part an expression, and newlines a list."""
        walker, offered = self.walker, {}
        for scope in walker.named:
            has_members = scope.kind in _HOLDERS or scope.kind in ("file", "namespace", "variable")
            for name, (_, value, context) in scope.names.items():
                if has_members or name == VALUE:
                    value = self.read(value, context)
                    value = value[:2] if value[:2] in (UNKNOWN, BUILTIN) else value
                    if value != UNKNOWN or name != VALUE:
                        offered[scope.qualify(name)] = "\t".join(value)
        for scope in reversed(walker.named[1:]):
            if scope.kind != "extension":
                offered[scope.name] = f"define\t{scope.kind}"
            if scope.kind == "method" and scope.name in walker.fields:
                offered[scope.qualify(FIELD)] = "\t".join(self.read(*walker.fields[scope.name]))
        lists = [(scope.qualify(BASES), base, scope.parent) for scope, base, _ in walker.bases]
        for key, value, outer in lists + [(STARS, value, scope) for scope, value in reversed(walker.stars)]:
            line = "\t".join(self.read(value, outer or walker.top))
            offered[key] = f"{offered[key]}\n{line}" if key in offered else line
        return offered

    def references(self, symbols: set[str]) -> list[tuple[Any, ...]]:
        walker = self.walker
        found: dict[tuple[str, str, Expression], list[int]] = {}
        for scope, base, line in walker.bases:
            found.setdefault(("inherit", scope.name, self.read(base, scope.parent or scope)), [line])
        for kind, scope, value, line in walker.references:
            value = self.read(value, scope)
            if _may_be_ours(kind, value, self.language):
                source = "" if kind == "import" else scope.name
                while source not in symbols:
                    source = source.rpartition(".")[0]
                # In Python a base looks like an argument.
                if kind != "value" or ("inherit", source, value) not in found:
                    found.setdefault((kind, source, value), []).append(line)
        return [(*reference, *lines) for reference, lines in found.items()]

    def read(self, value: Expression, scope: Scope) -> Expression:
        if value[0] in ("name", "function"):
            value = self._look_up(value[1], scope, value[0] == "function") + value[2:]
        if value[:2] == NOTHING or len(value) > 2 * MAX_STEPS:
            return (*UNKNOWN, *value[2:][-1:])
        return value

    def _look_up(self, name: str, start: Scope, is_called: bool) -> Expression:
        language, within = self.language, ""
        scope: Scope | None = start
        while scope:
            kind = scope.kind
            is_type = kind in _HOLDERS
            visible = (language.implicit_self or scope is start) if is_type else kind not in _UNSEEN
            if visible and name in scope.names:
                claim, value, context = scope.names[name]
                if is_type and language.capital_types and _is_named_after_its_type(context, name):
                    return self._look_up(name, scope.parent or self.walker.top, is_called)
                is_circular = (scope, name) in self.reading or (is_type and value[:2] == ("name", name))
                if is_circular or len(self.reading) > MAX_STEPS:
                    if not is_type:  # In a class body, `size = size()` means the outer one.
                        return UNKNOWN
                elif within and language.implicit_self and kind == "file":
                    return "within", within, name  # An inherited member comes first.
                elif claim >= IMPORTED or not is_called:
                    self.reading.add((scope, name))
                    value = self.read(value, context)
                    self.reading.remove((scope, name))
                    return value
            if scope.itself and (step := self._self_step(name, kind)) is not None:
                return self.read(scope.itself, scope.parent or scope) + step
            if not within and (kind == "namespace" or (is_type and language.implicit_self)):
                within = scope.name
            scope = scope.parent
        if within:
            return "within", within, name
        return BUILTIN if name in language.builtins and not self.walker.stars else ("name", name)

    def _self_step(self, name: str, kind: str) -> Expression | None:
        if name in self.language.selves:
            return () if kind == "object" else (CALL,)
        if name in self.language.supers:
            return (SUPER,)
        return () if name in self.language.own_types else None
