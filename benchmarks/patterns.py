"""Every regular expression in the product, tried on lines pumped from its own grammar.

A linear pattern takes 4 times as long on 4 times the text, and a quadratic one 16 times. One that is only
ever given a short text is timed on that much.
"""

import ast
import importlib
import pkgutil
import re
import string
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from re import _compiler, _parser

from growth import WORST, cpu_seconds

PACKAGES = ("", ".codegraph", ".plugins", ".providers")
SCANNING = {"search", "findall", "finditer", "sub", "subn", "split"}
ANCHORED = {"match", "fullmatch"}
ALPHABET = "a 1A\n\t" + string.punctuation + string.ascii_letters + "あア語。é"
LENGTH = 2_000
WINDOW, WINDOW_SECONDS = 400, 0.05
# The places that get a slice, one sentence, word or check, or a line that we or the system wrote.
WINDOWED = re.compile(
    r"changes: _LAST_KEY|passwords: compiled\(SUPPLIES|prose: compiled\((?:ABOUT|LINK|STATED)\)"
    r"|matching\.(?:deriving(?!\.layout)|cues|stating|examples)"
    r"|taking: _LEFT_OUT|errors: _REJECTED|system\.platforms"
)


def modules() -> list:
    packages = [importlib.import_module(f"memoryguard_hooks{name}") for name in PACKAGES]
    names = {m.name for each in packages for m in pkgutil.walk_packages(each.__path__, f"{each.__name__}.")}
    names.remove("memoryguard_hooks.testing")  # It needs pytest, and no user's text reaches it.
    return [importlib.import_module(name) for name in sorted(names)]


def collected() -> dict[tuple[re.Pattern, str], str]:
    """Each pattern and the method that runs it, with its place."""
    found, loaded = {}, modules()
    for module in loaded:
        for node in ast.walk(ast.parse(Path(module.__file__).read_bytes())):
            use = node.func if isinstance(node, ast.Call) else node
            if isinstance(use, ast.Attribute) and use.attr in SCANNING | ANCHORED:
                with suppress(NameError, AttributeError):  # What a variable holds is found below.
                    if isinstance(pattern := _pattern_of(node, use, vars(module)), re.Pattern):
                        method = use.attr if use.attr in ANCHORED else "findall"
                        found[pattern, method] = f"{module.__name__}: {ast.unparse(use.value)[:40]}"
    used = {pattern.pattern for pattern, _ in found}
    for module in loaded:
        # Patterns kept in tables, or as text until they are needed, are assumed to scan.
        flags = re.VERBOSE | re.ASCII if ".screening." in module.__name__ else 0
        for name, value in vars(module).items():
            for pattern in () if name.startswith("__") else _within(value, flags, 4):
                if pattern.pattern not in used:
                    found.setdefault((pattern, "findall"), f"{module.__name__}: {name}")
    return found


def _pattern_of(node: ast.AST, use: ast.Attribute, names: dict) -> object:
    if ast.unparse(use.value) != "re":
        return (
            eval(ast.unparse(use.value), names)
            if re.match(r"(compiled\(|_?[A-Z_]+$)", ast.unparse(use.value))
            else None
        )
    flags = set(re.findall(r"\bre\.([A-Z]+)\b", ast.unparse(node)))
    return re.compile(eval(ast.unparse(node.args[0]), names), sum(getattr(re, flag) for flag in flags))


def _within(value: object, flags: int, depth: int) -> Iterator[re.Pattern]:
    if isinstance(value, re.Pattern):
        yield value
    elif isinstance(value, str) and value.startswith("SELECT "):  # Its `t.*` is SQL's.
        return
    elif isinstance(value, str | bytes) and re.search(r"(\\[a-zA-Z]|[]).])([+*]|\{\d+,})", str(value)):
        with suppress(re.error):
            yield re.compile(value, flags)
    elif depth and isinstance(value, dict | list | tuple | set | frozenset):
        for each in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _within(each, flags, depth - 1)


def _samples(node: tuple, state: object) -> list[str]:
    """A few short texts that one node of a pattern matches."""
    kind, value = node[0].name, node[1]
    if kind == "LITERAL":
        return [chr(value)]
    if kind in ("IN", "ANY", "NOT_LITERAL"):
        one = _compiler.compile(_parser.SubPattern(state, [node]))
        own = (
            [chr(v if k.name == "LITERAL" else v[0]) for k, v in value if k.name in ("LITERAL", "RANGE")]
            if kind == "IN"
            else []
        )
        return [each for each in dict.fromkeys([*own[:4], *ALPHABET]) if one.match(each)][:7] or [""]
    if kind.endswith("_REPEAT"):
        return [each * value[0] for each in _texts(value[2], state)]
    return (
        [text for part in _parts(node) for text in _texts(part, state)] or [""]
        if "ASSERT" not in kind
        else [""]
    )


def _parts(node: tuple) -> list:
    kind, value = node[0].name, node[1]
    if kind in ("SUBPATTERN", "ASSERT", "ASSERT_NOT") or kind.endswith("_REPEAT"):
        return [value[-1]]
    return value[1] if kind == "BRANCH" else [value] if kind == "ATOMIC_GROUP" else []


def _texts(nodes: list, state: object) -> list[str]:
    choices = [_samples(node, state) for node in nodes]
    most = min(7, max(map(len, choices), default=1))
    return list(dict.fromkeys("".join(each[n % len(each)] for each in choices) for n in range(most)))


def _pumps(nodes: list, state: object, lead: str = "") -> Iterator[tuple[str, str]]:
    """For each repeat: the text that reaches it and a text to repeat, alone or with all that led there."""
    for node in nodes:
        if node[0].name.endswith("_REPEAT") and node[1][1] > 100:
            for text in filter(None, _texts(node[1][2], state)):
                yield from ((lead, text), ("", lead + text), ("", lead or text), (lead, text + " "))
        for part in _parts(node):
            yield from _pumps(part, state, lead)
        lead += _samples(node, state)[0]


def _seconds(pattern: re.Pattern, method: str, lead: str, pump: str, length: int) -> float:
    text = lead + pump * (length // len(pump)) + "\x01"
    subject = text if isinstance(pattern.pattern, str) else text.encode()
    return cpu_seconds(1, getattr(pattern, method), subject)


def growth(pattern: re.Pattern, method: str) -> tuple[float, str]:
    """The worst ratio of times for 4 times the text, and the line that gave it."""
    tree = _parser.parse(pattern.pattern, pattern.flags)
    timed = [(_seconds(pattern, method, *pump, LENGTH), pump) for pump in set(_pumps(tree, tree.state))]
    worst = (0.0, "")
    for seconds, pump in sorted(timed, reverse=True)[:3]:
        if seconds > 0.0005:  # Anything quicker has not gone back over the line.
            short, long = (min(_seconds(pattern, method, *pump, LENGTH * n) for _ in "12") for n in (1, 4))
            worst = max(
                worst, (long if long == float("inf") else long / short, "{!r} + {!r} * n".format(*pump))
            )
    return worst


def slowest_in_a_window(pattern: re.Pattern, method: str) -> float:
    tree = _parser.parse(pattern.pattern, pattern.flags)
    return max(
        (_seconds(pattern, method, *pump, WINDOW) for pump in set(_pumps(tree, tree.state))), default=0
    )


def main() -> None:
    found, slow, windowed = collected(), 0, []
    for (pattern, method), place in found.items():
        if WINDOWED.search(place):
            windowed.append((slowest_in_a_window(pattern, method), place))
            continue
        ratio, line = growth(pattern, method)
        if ratio > WORST:
            slow += 1
            print(f"{ratio:5.1f}x  {place}  {pattern.pattern[:100]!r}  on {line}", flush=True)
    seconds, place = max(windowed)
    print(f"{len(found) - len(windowed)} patterns see any length of text; {slow} are worse than linear")
    print(
        f"{len(windowed)} see a short one; on {WINDOW} characters the slowest takes {seconds:.3f} s: {place}"
    )
    sys.exit(bool(slow) or seconds > WINDOW_SECONDS)


if __name__ == "__main__":
    main()
