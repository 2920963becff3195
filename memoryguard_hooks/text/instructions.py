"""Agents' instruction files, such as AGENTS.md: their names, what they include, and where they apply."""

import os
import re
from collections.abc import Iterator
from itertools import islice

from .front_matter import Fields
from .tilde import MAX_PATH, with_home

EVERYWHERE = "**"
# What matches is the end of the path, and what comes before it is the folder that the file is for.
_NAMES = (
    r"(?:^|/)(?:(?:\.claude/)?(?:AGENTS?|CLAUDE|GEMINI)(?:\.local|\.override)?\.md"
    r"|\.(?:cursor|windsurf|cline)rules|\.github/(?:copilot-instructions|instructions/.{1,999})\.md"
    r"|\.(?:claude|cursor|trae|windsurf|continue)/rules/.{1,999}\.mdc?|\.clinerules/.{1,999}\.md)\Z"
)
_GLOB_FIELDS = ("paths", "globs", "applyto")
SCOPE_FIELDS = (*_GLOB_FIELDS, "alwaysapply")
_MAX_CHOICES = 200  # Of one glob with braces.
_INCLUDE = r"(?<![^\s(*])@((?:\\ |[^\s\\*])+)"
_FENCE = r"[\s>]*(?:[-*+] )?(`{3,}(?!.*`)|~{3,})"


def folder_of(path: str) -> str | None:
    """The folder that an instruction file is for, or None if the path names no such file."""
    found = re.search(_NAMES, path.replace(os.sep, "/"))
    return path[: found.start()] if found else None


def includes(text: str) -> Iterator[tuple[int, str]]:
    """What follows each `@` outside code and comments, with its line. A hook cannot afford a parser."""
    fence, in_comment = "", False
    for number, line in enumerate(text.split("\n") if "@" in text else [], 1):
        if not in_comment and (mark := re.match(_FENCE, line)):
            fence = "" if fence and mark[1].startswith(fence) else fence or mark[1]
        elif not fence and (in_comment or line.lstrip().startswith("<!--")):
            in_comment = "-->" not in line
        elif not fence and "@" in line:
            for target in re.findall(_INCLUDE, re.sub(r"`[^`]*`", "`", line)):
                if 0 < len(name := target.partition("#")[0].replace("\\ ", " ")) < MAX_PATH:
                    yield number, name


def included(name: str, folder: str) -> str:
    """The path that an include names, in a file of that folder."""
    return os.path.normpath(os.path.join(folder, with_home(name)))


def is_always_applied(fields: Fields) -> bool:
    return str(fields.get("alwaysapply")).lower().startswith("true")


def globs(fields: Fields) -> list[str]:
    """The files that front matter limits a rule to, with braces expanded."""
    if is_always_applied(fields):
        return []
    values = [fields.get(name, "") for name in _GLOB_FIELDS]
    items = [item for value in values for item in (value if isinstance(value, list) else [value])]
    # Joined first: most editors' rule files are no valid YAML, and then a list was cut at every comma.
    listed = ",".join(re.sub(r"(?:^|\s)#.*", "", item) for item in items)
    found = (each.strip(" \"'").removeprefix("./") for each in _parts(listed))
    choices = (choice for each in found for choice in islice(_expanded(each), _MAX_CHOICES))
    return list(dict.fromkeys(each for each in choices if each not in ("", "null", "~", "[]")))


def _parts(text: str) -> Iterator[str]:
    depth = start = 0
    for mark in re.finditer("[{},]", text):
        depth = max(0, depth + (mark[0] == "{") - (mark[0] == "}"))
        if mark[0] == "," and not depth:
            yield text[start : mark.start()]
            start = mark.end()
    yield text[start:]


def _expanded(glob: str) -> Iterator[str]:
    if glob.count("{") > 20 or not (group := re.search(r"\{([^{}]*)\}", glob)):
        yield glob
        return
    for choice in group[1].split(","):
        yield from _expanded(glob[: group.start()] + choice.strip() + glob[group.end() :])


def under(folder: str, glob: str) -> str:
    """A glob of a folder's rule, from the top of the project. `folder` is "" for the top itself."""
    glob = EVERYWHERE if glob in ("*", "**/*", "**/**", "*.*", "**/*.*") else glob
    if not folder or glob.startswith(f"{folder}/"):
        return glob
    return f"{folder}/{glob.lstrip('/')}" if "/" in glob or glob == EVERYWHERE else f"{folder}/**/{glob}"
