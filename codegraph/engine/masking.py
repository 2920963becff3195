"""Keeping secrets out of the names that a graph stores, such as an import's URL or a string key."""

import json
import re
import zlib
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .facts import Facts

# Gives a name with its secrets masked.
Screen = Callable[[str], str]

# Screening every name would cost more than parsing. These may hold a secret: an address, a long number,
# or a long run that has a digit or changes case too often for words.
_SUSPECT = r"://|\d{3}\D?\d\d\D?\d{4}|[A-Za-z]\d|[A-Z][a-z]?[A-Z][a-z]{1,2}[A-Z]"
# Identifiers that look random as a whole, such as sk_X509V3_EXT_METHOD_free, have only short parts.
# A key may end in `.=` or `.^`.
_is_plain = re.compile(r"(?:[A-Za-z\d]{0,15}+(?:\.[=^]$|[_.:+]|$))++$").match
_SHORTEST = 11


def suspects(texts: Iterable[str]) -> list[str]:
    """The shortest first, so that a name comes before the qualified names that hold it."""
    names = set("\n".join(texts).replace("\t", "\n").split("\n"))
    # Most are plain identifiers, which is the quicker thing to see.
    odd = (name for name in names if len(name) >= _SHORTEST and (name.isdigit() or not _is_plain(name)))
    return sorted((name for name in odd if re.search(_SUSPECT, name)), key=len)


def masked_path(screen: Screen, path: str) -> str:
    return "/".join(screen(name) if suspects([name]) else name for name in path.split("/"))


def suspects_in(symbols: Iterable[Any], names: Iterable[Any], references: Iterable[Any]) -> list[str]:
    """Among the parts of a file's `Facts`."""
    texts = {text for row in symbols for text in row[:2]}
    return suspects(texts.union(*names, *(reference[2] for reference in references)))


def unpacked(references: bytes | None) -> list[Any]:
    return list(json.loads(zlib.decompress(references))) if references else []


def masked_facts(screen: Screen, facts: "Facts") -> "Facts":
    """A secret gets the same mask wherever it stands, so calls and imports still meet their targets."""
    masks: dict[str, str] = {}
    for name in facts.suspects:
        rest = _replaced(name, masks)
        if (clean := screen(rest)) != rest:
            masks[rest] = clean
    if not masks:
        return facts
    symbols, names, references = _replaced([facts.symbols, facts.names, unpacked(facts.references)], masks)
    packed = facts.references and zlib.compress(json.dumps(references).encode(), 1)
    # Two secrets may get one mask, and a key is stored once.
    symbols, names = {row[0]: row for row in symbols}, {row[:2]: row for row in names}
    return facts._replace(symbols=list(symbols.values()), names=list(names.values()), references=packed)


def _replaced(value: Any, masks: dict[str, str]) -> Any:
    if isinstance(value, list | tuple):
        return tuple(_replaced(each, masks) for each in value)
    for secret, mask in masks.items() if isinstance(value, str) else ():
        value = value.replace(secret, mask)
    return value
