"""Whose words a record holds, and which files say them.

An entry of a record's provenance that came from a file is one of its *grounds*. It has:

- `file`: from the top of the record's project, or else a full path, with `~` for the home folder;
- `digest`: of the statement as the file has it, until the file drops it;
- `paths`: the globs that the file limits it to, if any.
"""

import os
import re
from contextlib import suppress

from ..storage import tables
from ..storage.tables import Row
from ..text.tilde import with_home
from . import team, versions
from .context import OPERATOR, Context

USER = "the user"
LIMITED = "limited"  # In the first entry of one that came from another machine, where its files limit it.
_LISTED = 8
_MAX_READ = 2**20
_BULLET = r"\A\s*[-*+]\s+(?:\[[ xX]\] )?"


def grounds(record: Row) -> list[Row]:
    """The entries of the files that still say it."""
    return [source for source in record["provenance"] if "digest" in source]


def is_users_word(source: Row) -> bool:
    """Whether the user gave the words themselves. What they import or extract is another's."""
    by_hand = source["agent_instance_id"] == OPERATOR and source["door"] not in ("import", "extraction")
    return bool(by_hand or source["door"] == "prompt")


def is_in_project(name: str) -> bool:
    return not (name.startswith("~/") or os.path.isabs(name))


def path_of(context: Context, record: Row, ground: Row) -> str | None:
    """Where a ground's file would be here. Every project has its own AGENTS.md, so that takes a match."""
    if not is_in_project(ground["file"]):
        return os.path.normpath(with_home(ground["file"]))
    if context.checkout and record["project_ref"] and record["project_ref"] == context.project:
        return os.path.normpath(os.path.join(context.checkout.root, ground["file"]))
    return None


def is_gone(context: Context, record: Row, ground: Row) -> bool:
    path = path_of(context, record, ground)
    return path is not None and not os.path.exists(path)


def only_for(record: Row) -> list[str]:
    """The paths to which its files limit it. One that was said without a limit has none."""
    limits = [source.get("paths") for source in record["provenance"] if "file" in source]
    if not limits and LIMITED in record["provenance"][0]:
        return list(record["paths"])
    if record["provenance"][0]["door"] != "import" or not all(limits):
        return []
    return [path for path in record["paths"] if any(path in limit for limit in limits if limit)]


def byline(context: Context, record: Row) -> tuple[str, str]:
    """Who gave a record its present words, and when. A file that nobody signed stands for its author."""
    if team.owns(record):
        return team.TEAM, record["created_at"]
    author = versions.author(context.db, record)
    name, door = author["agent_instance_id"], author["door"]
    if door == "import" and "file" in author:
        return name if name != OPERATOR else author["file"], author["at"]
    if name == OPERATOR:
        name = "a file" if door == "import" else "a document or conversation"
    return USER if is_users_word(author) else name, record["updated_at"]


def is_loaded(context: Context, record: Row) -> bool:
    """Whether the caller's host gives its model these very words itself, from an instruction file."""
    if not (said := grounds(record)) or not context.caller.provider:
        return False
    digest = tables.digest(record["body"])
    paths = (path_of(context, record, ground) for ground in said if ground["digest"] == digest)
    return any(_is_among(record["body"], _loaded_lines(context, path)) for path in paths if path)


def _loaded_lines(context: Context, path: str) -> set[str]:
    """As the file is now and in this worktree, which need not be as it was imported."""
    if path not in context.loaded:
        provider = context.plugins.provider(context.caller.provider)
        root = context.checkout.root if context.checkout else ""
        context.loaded[path] = set()
        if (
            provider
            and (provider.instructs_subagents or not context.caller.subagent)
            and os.path.isfile(path)
            and provider.loads(os.path.realpath(path), root, os.path.realpath(context.folder or root))
        ):
            with suppress(OSError, UnicodeError), open(path, encoding="utf-8-sig") as file:
                context.loaded[path] = _lines(file.read(_MAX_READ))
    return context.loaded[path]


def _is_among(body: str, lines: set[str]) -> bool:
    """Whether each of its lines ends in one of these. Headings and a lead-in may stand in front."""
    for line in _lines(body):
        endings = (line[word.start() :] for word in re.finditer(r"\S+", line))
        if lines.isdisjoint(endings):
            return False
    return True


def _lines(text: str) -> set[str]:
    """Without bullets and comments. Parsing the Markdown would cost more than the whole hook."""
    shown = re.sub(r"(?s)<!--.*?(?:-->|\Z)", "", text)
    return {re.sub(_BULLET, "", line).strip() for line in shown.split("\n")} - {""}


def marks(context: Context, record: Row) -> str:
    """What a model is told of a record's files, as a part of its label."""
    first = record["provenance"][0]
    named = "file" in first and byline(context, record)[0] == first["file"]
    gone = named and all(is_gone(context, record, each) for each in grounds(record) or [first])
    return " (a file that is gone)" * gone + limit_mark(record)


def limit_mark(record: Row) -> str:
    limit = only_for(record)
    more = f" and {len(limit) - _LISTED} more" * (len(limit) > _LISTED)
    return f", ONLY FOR {', '.join(limit[:_LISTED])}{more}" if limit else ""
