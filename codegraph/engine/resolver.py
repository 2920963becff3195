"""Follows a file's references through the names that other files offer."""

import posixpath
import zlib
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any, TypeVar

from memoryguard_hooks import Database

from .facts import extension, handle, type_space
from .language import CALL, SUPER, TYPES, VALUED, Language
from .masking import unpacked
from .walker import BASES, EXPORT, FIELD, PACKAGES, STARS, VALUE

# A value is ("symbol" | "instance" | "super", path, qualified name, kind) or ("module", place, spelling,
# importing path), or one of these two.
Value = tuple[str, str, str, str]
UNKNOWN: Value = ("unknown", "", "", "")
OUTSIDE: Value = ("outside", "", "", "")
Edge = tuple[str, str, int, str, int, str]
Target = tuple[str, int, str]  # The kind of edge, a file, and a qualified name or handle.
Result = TypeVar("Result")

MAX_DEPTH = 50
MAX_PACKAGE = 100  # Importing a larger package says too little about any one of its files.
MAX_CACHED = 50_000
_CALLABLE = ("function", "method", "class")


def need(space: str, key: str) -> int:
    """A short stand-in for a name. A collision only resolves a file once too often."""
    return zlib.crc32(f"{space}\n{key}".encode())


class Resolver:
    """Valid while the table `names` stays as it is. A file's edges depend on that table alone, and never
    on which files were resolved before it: that is why an update equals a rebuild.
    """

    def __init__(self, db: Database, language_of: Callable[[str], Any]) -> None:
        self._db = db
        self._language: Callable[[str], Language] = cache(language_of)
        self._rows: dict[tuple[str, str], dict[str, str]] = {}
        self._places: dict[tuple[str, str], tuple[str | None, set[tuple[str, str]]]] = {}
        self._ids: dict[str, int] = {}
        self._asked: set[tuple[str, str]] = set()
        self._known: dict[tuple[object, ...], Any] = {}
        self._depth = 0

    def resolve(self, path: str, references: bytes) -> tuple[list[Edge], set[int]]:
        """A file's edges, and the names outside it that they depend on."""
        self._asked, self._known, self._depth = set(), {}, 0
        if len(self._rows) > MAX_CACHED:
            self._rows.clear()
            self._places.clear()
        finders = {"import": self._imported, "value": self._handed_on, "inherit": self._inherited}
        found: dict[tuple[str, str, int, str], set[int]] = {}
        for kind, source, expression, *lines in unpacked(references):
            for target in self._once(finders.get(kind, self._called), path, tuple(expression)) or []:
                found.setdefault((source, *target), set()).update(lines)
        edges = []
        for key, numbers in found.items():
            first, *more = sorted(numbers)
            edges.append((*key, first, " ".join(map(str, more))))
        return edges, {need(*name) for name in self._asked if name[0] != path}

    def has(self, place: str) -> bool:
        return bool(self._look_up(place, ""))

    def ending(self, tail: str) -> list[str]:
        files = self._look_up("", "/".join(tail.split("/")[-2:]))
        return [path for path in files if f"/{path}".endswith(f"/{tail}")]

    def manifest(self, path: str) -> str | None:
        return self._look_up(path, "").get(path)

    def files(self, package: str) -> list[str]:
        return list(self._look_up(package, ""))

    def _look_up(self, space: str, key: str) -> dict[str, str]:
        """The value that each file gives to a name, in order of path."""
        self._asked.add(name := (space, key))
        if (found := self._rows.get(name)) is None:
            query = "SELECT path, id, value FROM names JOIN files ON id = file WHERE space = ? AND key = ?"
            found = self._rows[name] = {}
            for path, file, value in sorted(map(tuple, self._db.run(query, name))):
                found[path], self._ids[path] = value, file
        return found

    def _text(self, path: str, key: str) -> str:
        return self._look_up(path, key).get(path, "")

    def _once(self, function: Callable[..., Result], *arguments: object) -> Result | None:
        """Work something out once for each file. Going round in a circle, or too deep, gives None."""
        key = (function.__name__, *arguments)
        if key not in self._known and self._depth < MAX_DEPTH:
            self._known[key] = None
            self._depth += 1
            self._known[key] = function(*arguments)
            self._depth -= 1
        return self._known.get(key)

    def _called(self, path: str, expression: Sequence[str]) -> list[Target]:
        language, name = self._language(path), expression[-1]
        is_member = len(expression) > (3 if expression[0] == "within" else 2)
        if is_member:
            value = self._member(receiver := self._evaluate(path, expression[:-1]), name)
            if value is None and language.values and self._is_function(receiver):
                # Such as `send.bind(this)` and `send.delay()`: a function's own methods are ways to run it.
                namesake = "namesake", 0, handle(language, name, True)
                return [("value", self._ids[receiver[1]], receiver[2]), namesake]
        else:
            value = self._head(path, expression)
        if value is None or value == OUTSIDE:
            is_open = value is None and (is_member or language.guesses_names)
            guesses = [handle(language, name, is_member)] if is_open else []
            if language.extension_methods and (is_open or (is_member and self._extends(language, name))):
                guesses.append(extension(language, name))
            if guesses and not (is_member and name in language.builtin_methods):
                return [("call", 0, key) for key in guesses]
        else:
            guesses = []
            if value[0] == "module":
                value = self._member(value, "default") or value
            targets = [value]
            if value[3] in ("variable", "alias") and CALL not in self._text(value[1], f"{value[2]}.{VALUE}"):
                targets.append(self._held(value))  # Calling an alias calls what it names, too.
            if found := [("call", self._ids[each[1]], each[2]) for each in targets if each[0] == "symbol"]:
                return found
        # An import that leads nowhere may be an alias that we cannot read; `os.path.join` is none of ours.
        is_imported = expression[0] == "module" and CALL not in expression
        if is_imported and (len(expression) > 3 or expression[1] in language.standard_modules):
            owner = self._evaluate(path, expression[:-1])
            if owner == OUTSIDE or owner[:2] == ("module", ""):
                return []
        keys = guesses or [handle(language, name, not is_imported or len(expression) > 3)] * is_member
        return [("namesake", 0, key) for key in keys]

    def _is_function(self, value: Value) -> bool:
        """And not a field that has a method's name."""
        tag, path, qualified, kind = value
        is_function = tag == "symbol" and kind in ("function", "method")
        return is_function and not self._look_up(path, f"{qualified}.{FIELD}")

    def _inherited(self, path: str, expression: Sequence[str]) -> list[Target]:
        return [
            ("inherit", file, key) for kind, file, key in self._called(path, expression) if kind == "call"
        ]

    def _handed_on(self, path: str, expression: Sequence[str]) -> list[Target]:
        tag, place, qualified, kind = self._evaluate(path, expression)
        return [("value", self._ids[place], qualified)] if tag == "symbol" and kind in _CALLABLE else []

    def _imported(self, path: str, expression: Sequence[str]) -> list[Target]:
        """The file that is named, and the one that defines what is taken from it."""
        value, files = self._evaluate(path, expression), []
        if value[0] == "module" and value[1]:
            files = list(self._look_up(value[1], ""))
        elif len(expression) > 2:
            owner = self._evaluate(path, expression[:-1])
            files = [place for place in (owner[1], value[1]) if place and place in self._look_up(place, "")]
        return [
            ("import", self._ids[file], "") for file in files if file != path and len(files) <= MAX_PACKAGE
        ]

    def _evaluate(self, path: str, expression: Sequence[str]) -> Value:
        start = 3 if expression[0] == "within" else 2
        value = self._head(path, expression) or self._undeclared(path, expression[start - 1])
        for step in expression[start:]:
            if step == CALL:
                value = self._result(value)
            elif step == SUPER:
                value = ("super", *value[1:]) if value[0] == "symbol" else UNKNOWN
            else:
                value = self._member(value, step) or UNKNOWN
        return value

    def _head(self, path: str, expression: Sequence[str]) -> Value | None:
        """None means that nothing declares the name, which leaves room for a guess."""
        head, argument = expression[:2]
        if head == "symbol":
            return self._name(path, argument) or UNKNOWN
        if head == "module":
            return self._module(path, argument)
        if head == "package":
            return "module", argument, "", path
        if head not in ("name", "within"):
            return OUTSIDE if head == "builtin" else UNKNOWN
        language = self._language(path)
        outer, name = expression[1:3] if head == "within" else ("", argument)
        while outer:
            holder = self._name(path, outer) or self._starred(path, outer)
            searched = holder and (holder[3] == "namespace" or language.implicit_self)
            found = self._member(holder, name) if holder and searched else self._own(path, f"{outer}.{name}")
            if found and found != OUTSIDE:
                return found
            outer = outer.rpartition(".")[0]
        if found := self._name(path, name):
            return found
        if not language.explicit_exports and (found := self._starred(path, name)):
            return found
        if name in language.builtins:
            return OUTSIDE
        if language.global_modules and (module := self._module(path, name))[1]:
            return module
        steps = expression[3 if head == "within" else 2 :]
        is_path = language.global_modules and steps and steps[0] != CALL and not self._is_type(language, name)
        return self._module(path, name) if is_path else None

    def _undeclared(self, path: str, name: str) -> Value:
        """No list of builtins holds every type that a wildcard, a prelude or a framework brings in."""
        language = self._language(path)
        is_capital = language.capital_types and name[:1].isupper()
        return OUTSIDE if is_capital and not self._is_type(language, name) else UNKNOWN

    def _is_type(self, language: Language, name: str) -> bool:
        return language.capital_types and bool(self._look_up(type_space(language), name))

    def _extends(self, language: Language, name: str) -> bool:
        """Whether the project adds a method of this name to a type from outside."""
        rows = self._look_up(type_space(language), extension(language, name)).values()
        return any(not self._is_type(language, owner) for row in rows for owner in row.split("\n"))

    def _module(self, path: str, spelling: str) -> Value:
        return "module", self._locate(path, spelling) or "", spelling, path

    def _locate(self, path: str, spelling: str) -> str | None:
        """Kept from file to file, with what was asked on the way: it involves no other evaluation."""
        if (path, spelling) not in self._places:
            locate, before, self._asked = self._language(path).locate, self._asked, set()
            self._places[path, spelling] = locate and locate(spelling, path, self), self._asked
            self._asked = before
        place, asked = self._places[path, spelling]
        self._asked |= asked
        return place

    def _name(self, space: str, key: str) -> Value | None:
        return self._once(self._read, space, key) if self._look_up(space, key) else None

    def _read(self, space: str, key: str) -> Value | None:
        rows = self._look_up(space, key)
        path, text = next(iter(rows.items()))
        expression = text.split("\t")
        # A type or namespace may be continued in several files, but of two functions we cannot tell.
        if len(rows) > 1 and not (expression[-1] in TYPES or expression[-1] == "namespace"):
            return None
        if expression[0] == "define":
            return "symbol", path, key, expression[1]
        return self._evaluate(path, expression)

    def _starred(self, path: str, name: str) -> Value | None:
        return self._once(self._search_stars, path, name)

    def _search_stars(self, path: str, name: str) -> Value | None:
        for line in self._text(path, STARS).splitlines():
            source = self._once(self._evaluate, path, tuple(line.split("\t"))) or UNKNOWN
            found = self._offered(source[1], name) if source[0] == "module" else self._member(source, name)
            if found and (found != OUTSIDE or source[0] == "module"):
                return found
        return None

    def _offered(self, place: str, name: str) -> Value | None:
        """What a file or package gives to those who import it."""
        if not place:
            return None
        language = self._language(place)
        if language and language.explicit_exports:
            return self._name(place, EXPORT + name) or (
                None if name == "default" else self._starred(place, name)
            )
        return self._name(place, name) or self._starred(place, name)

    def _packages(self, path: str) -> Iterator[str]:
        yield path
        yield from self._text(path, PACKAGES).splitlines()

    def _own(self, path: str, key: str) -> Value | None:
        """A member, which another file of the same package may have added."""
        return next(filter(None, (self._name(space, key) for space in self._packages(path))), None)

    def _member(self, owner: Value, name: str) -> Value | None:
        tag, place, qualified, kind = owner
        if tag == "module":
            return self._module_member(owner, name)
        if tag in ("unknown", "outside"):
            return OUTSIDE if tag == "outside" else None
        if kind == "method":  # `size.max()` is about the field, not the method `size()`.
            field = self._name(place, f"{qualified}.{FIELD}")
            return self._once(self._member, field, name) if field else None
        if kind not in TYPES:
            found = self._own(place, f"{qualified}.{name}") if kind in ("namespace", "variable") else None
            held = self._held(owner)
            return found or (None if held == owner else self._member(held, name))
        has_outside_base = False
        for ancestor in (self._once(self._ancestry, place, qualified) or [])[tag == "super" :]:
            if ancestor == OUTSIDE:
                has_outside_base = True
                if name in self._language(place).builtin_methods:
                    break
            elif found := self._own(ancestor[1], f"{ancestor[2]}.{name}"):
                return found
        return OUTSIDE if has_outside_base else None

    def _module_member(self, module: Value, name: str) -> Value | None:
        _, place, spelling, origin = module
        language = self._language(origin)
        if found := self._offered(place, name):
            return found
        if language.nested_modules and spelling:
            return self._module(origin, posixpath.join(spelling, name))
        if place and language.explicit_exports:
            # CommonJS: a module and its default export stand in for each other.
            if name == "default":
                return module
            if (default := self._offered(place, "default")) and default[0] != "module":
                return self._once(self._member, default, name)
        return self._undeclared(origin, name) if place else OUTSIDE

    def _ancestry(self, path: str, qualified: str) -> list[Value]:
        """A type and its bases in the order of lookup: depth first, with a shared base after its heirs."""
        order: list[Value] = [("symbol", path, qualified, "")]
        for space in self._packages(path):
            for file, text in self._look_up(space, f"{qualified}.{BASES}").items():
                for line in text.splitlines():
                    base = self._held(self._evaluate(file, line.split("\t")))
                    if base[0] == "symbol" and base[3] in TYPES:
                        order += self._once(self._ancestry, base[1], base[2]) or []
                    elif base[0] in ("outside", "module"):
                        order.append(OUTSIDE)
        return list(dict.fromkeys(reversed(order)))[::-1]

    def _held(self, value: Value) -> Value:
        """What a variable, property or alias stands for; anything else stands for itself."""
        for _ in range(MAX_DEPTH):
            if value[0] != "symbol" or value[3] not in VALUED:
                return value
            held = self._name(value[1], f"{value[2]}.{VALUE}")
            if held is None:
                return value
            value = held
        return UNKNOWN

    def _result(self, callee: Value) -> Value:
        callee = self._held(callee)
        if callee[0] == "module":
            callee = self._held(self._member(callee, "default") or UNKNOWN) if callee[1] else OUTSIDE
        tag, path, qualified, kind = callee
        if tag != "symbol":
            return callee if tag in ("outside", "super") else UNKNOWN
        if kind in TYPES:
            return "instance", path, qualified, kind
        return self._name(path, f"{qualified}.{VALUE}") or UNKNOWN
