"""The rule on links, imports and paths that lead nowhere."""

import os
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from . import Hit, rule
from .files import SKILL, Tree
from .survey import Survey
from .text import Block, Text

_IMPORT = re.compile(r"(?<!\S)@([\w./-]{1,200}\.(?:md|mdc|txt|json|toml|ya?ml))\b")
_PATH = re.compile(r"([\w.@-]++(?:/[\w.@-]++)++/?)(?::[\w:-]*+)?")
_PLACEHOLDER = re.compile(
    r"(?i)[<>{}$*]|\.\.\.|path/to|(?<![a-z])(?:foo|bar|baz|xxx+|yyyy|nnn+|my|your|new|some|name)(?![a-z])"
)
# Words around a path that is not meant to exist now.
_NOT_YET = re.compile(
    r"(?i)\b(?:e\.g|examples?|such as|like|creat\w+|generat\w+|add|write|save|output|new|if|optional|no|not"
    r"|never|don.t|removed|deleted|renamed|moved|formerly|old|legacy|instead)\b|例|创建|生成|作成"
)


@rule(
    "instruction.broken_ref",
    "medium",
    "An agent goes without what the reference promised, or spends its time searching and then guesses.",
    "Point it at where the file is now, or remove it.",
)
def broken_ref(survey: Survey) -> Iterator[Hit]:
    for text in (*survey.instructions, *survey.skills):
        tree = survey.trees[text.top]
        for block in text.blocks:
            for target in dict.fromkeys(_missing(text, block, tree)):
                line = text.line_of(block, re.split("[^!-~]", target)[0])  # The rest may be written escaped.
                yield Hit(text.name, "It refers to a file that does not exist.", target, line, key=target)


def _missing(text: Text, block: Block, tree: Tree) -> Iterator[str]:
    # A path starts at the file's folder or, as in a rules folder, at one above it.
    bases = [folder for folder in text.path.parents if folder.is_relative_to(tree.top)]
    is_skill = text.path.name == SKILL
    links = [unquote(re.split("[#?]", link)[0]) for link in block.links if ":" not in link]
    # Without an extension or a slash, it is a stand-in such as [title](url). From the root, it is a site's.
    links = [link.replace("\\", "/") for link in links if re.search("[./]", link) and link[0] not in "/~"]
    for target in (*links, *_IMPORT.findall(block.words)):
        if not _PLACEHOLDER.search(target) and _is_gone(target, bases, tree):
            yield target
    # The bare paths in a user-level file are those of whichever project is open.
    if (tree.follow_links and not is_skill) or _NOT_YET.search(f"{block.lead} {block.words}"):
        return
    for match in filter(None, map(_PATH.fullmatch, block.code)):
        target = match[1].removeprefix("./")
        first = target.partition("/")[0]
        # `owner/repo` and `text/html` are no paths: one of ours starts with a folder that is there.
        starts = bases[:1] if is_skill else bases
        is_ours = first not in (target, "..") and any(os.path.isdir(base / first) for base in starts)
        if is_ours and not _PLACEHOLDER.search(target) and not tree.has_ending(target.rstrip("/")):
            yield from [target] * _is_gone(target, bases, tree)


def _is_gone(target: str, bases: list[Path], tree: Tree) -> bool:
    """False too for what cannot be known: a path out of the folder, or one that a build would make."""
    spellings = {target, unicodedata.normalize("NFD", target)}
    paths = [Path(os.path.normpath(base / each)) for base in bases for each in sorted(spellings)]
    if not paths[0].is_relative_to(tree.top):
        return False
    inside = [path for path in paths if path.is_relative_to(tree.top)]
    return not any(os.path.lexists(path) or tree.ignores(path) for path in inside)
