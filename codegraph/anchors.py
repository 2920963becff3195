"""Memory that follows the code: what a memory names, and whether that is still there.

Nothing is stored about memories. Each worktree keeps the names that its graph has ever had, with the
time at which each vanished, so a name that was never code is never taken for a lost one.
"""

import json
import os
import re
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

from memoryguard_hooks import Context, Database, MemoryGuardError, inert
from memoryguard_hooks.memory.sources import Source
from memoryguard_hooks.system.platforms import is_within

from . import graphs

Symbol = dict[str, Any]

MIGRATIONS = [("CREATE TABLE names (name TEXT PRIMARY KEY, gone REAL) WITHOUT ROWID",)]
_TOKEN = r"\w+(?:(?:[-./]|::|#)\w+)*\(?"
# A plain word could be prose, so outside backticks a name has to look like code.
_LOOKS_LIKE_CODE = r"[_./(]|[a-z][A-Z]"


def named_in(text: str) -> set[str]:
    """The files and symbols that a text clearly names, in the forms that `names_of` gives."""
    found = set()
    for at, part in enumerate(text.split("`")):
        quoted = at % 2 == 1
        # ASCII in prose, since Japanese and Chinese put no space beside a name.
        for token in re.findall(_TOKEN, part, 0 if quoted else re.ASCII):
            token = token.replace("::", ".").replace("#", ".")
            if quoted or re.search(_LOOKS_LIKE_CODE, token):
                name = token.removesuffix("(")
                found |= {name} if "/" in name else {name, ".".join(name.split(".")[-2:])}
    return found


def names_of(symbols: Iterable[Symbol], prefix: str) -> set[str]:
    """What a memory might call these symbols and files. `prefix` is the source's place in its checkout."""
    names: set[str] = set()
    for symbol in symbols:
        parts = f"{prefix}{symbol['path']}".split("/")
        if symbol["kind"] == "file":
            names.update("/".join(parts[start:]) for start in range(len(parts)))
        else:
            module, qualified = os.path.splitext(parts[-1])[0], symbol["qualified_name"]
            names.update((symbol["name"], qualified, f"{module}.{qualified}"))
    return names


def prefix_of(context: Context, folder: str) -> str:
    inside = os.path.relpath(folder, context.checkout.root) if context.checkout else "."
    return "" if inside.startswith(".") and not inside.strip("./\\") else inside.replace(os.sep, "/") + "/"


def given_paths(context: Context, record: dict[str, Any]) -> set[str]:
    """A project memory's `paths`, from the top of the checkout, without line numbers or symbols."""
    found = set()
    for given in record["paths"] if record["project_ref"] else []:
        path = re.split(r"::|#|:\d", given.replace("\\", "/"))[0]
        if os.path.isabs(path):  # It may have been given in another worktree.
            with context.elsewhere(path) as there:
                top = there.checkout if there.checkout and there.checkout.git_directory else context.checkout
            path = os.path.relpath(path, top.root) if top else path
        found.add(os.path.normpath(path).replace(os.sep, "/"))
    return {path for path in found if not path.startswith("..") and path != "."}


@contextmanager
def _names_file(context: Context, source: Source) -> Iterator[Database]:
    path = os.path.join(graphs.folder(context, source), "names.db")
    with (
        graphs.files_of(context, source),
        closing(Database(path, MIGRATIONS, patience=context.patience)) as db,
    ):
        db.run("PRAGMA synchronous = OFF")
        yield db


def living(context: Context, source: Source) -> set[str]:
    with _names_file(context, source) as db:
        return {row[0] for row in db.run("SELECT name FROM names WHERE gone IS NULL")}


def note(context: Context, source: Source, present: Iterable[str], gone: Iterable[str]) -> None:
    """Record which names are there and which have vanished."""
    with _names_file(context, source) as db, db.transaction():
        db.run(
            "INSERT INTO names SELECT value, NULL FROM json_each(?) WHERE true"
            " ON CONFLICT DO UPDATE SET gone = NULL WHERE gone",
            (json.dumps(list(present)),),
        )
        db.run(
            "UPDATE names SET gone = ? WHERE gone IS NULL AND name IN (SELECT value FROM json_each(?))",
            (time.time(), json.dumps(list(gone))),
        )


def forget_secrets(context: Context, source: Source, screen: Callable[[str], str]) -> None:
    """Erase the names, living or lost, that were recorded unscreened and hold a secret."""
    from .engine.masking import masked_path, suspects

    with _names_file(context, source) as db:
        names = suspects(name for (name,) in db.run("SELECT name FROM names"))
        secret = [name for name in names if screen(name) != name or masked_path(screen, name) != name]
        db.run("DELETE FROM names WHERE name IN (SELECT value FROM json_each(?))", (json.dumps(secret),))
        db.scrub()


def inherit_losses(context: Context, source: Source) -> None:
    """A new worktree never saw its project's lost names. `note` then clears those that it does have."""
    for root in graphs.roots(context).values():
        sibling = source._replace(folder=root)
        with context.elsewhere(root) as there:
            if sibling == source or sibling not in there.sources:
                continue
        # A damaged sibling is mended by its own next build.
        with (
            suppress(MemoryGuardError),
            graphs.opened(context, sibling),
            _names_file(context, sibling) as theirs,
        ):
            lost = theirs.value("SELECT json_group_object(name, gone) FROM names WHERE gone")
            with _names_file(context, source) as db:
                db.run("INSERT OR IGNORE INTO names SELECT key, value FROM json_each(?)", (lost,))


def stale(context: Context, records: list[dict[str, Any]]) -> dict[str, str]:
    """Why each of these memories may be stale here. One written after the loss knew of it, and is not."""
    from datetime import datetime

    named = {record["memory_id"]: named_in(record["body"]) for record in records}
    given = {record["memory_id"]: given_paths(context, record) for record in records}
    wanted = json.dumps([name for names in (*named.values(), *given.values()) for name in names])
    fates: dict[str, float | None] = {}
    for source in context.sources:
        if os.path.exists(graphs.graph_path(context, source)):
            with _names_file(context, source) as db:
                for name, gone in db.run(
                    "SELECT * FROM names WHERE name IN (SELECT value FROM json_each(?))", (wanted,)
                ):
                    fates[name] = gone if fates.get(name, True) else None
    reasons = {}
    for record in records:
        own, written = record["memory_id"], datetime.fromisoformat(record["updated_at"]).timestamp()
        lost = {name for name in named[own] | given[own] if (fates.get(name) or 0) > written}
        lost |= {path for path in given[own] if path not in fates and _is_missing(context, path)}
        if lost:
            reasons[own] = f"{inert(', '.join(sorted(lost)[:3]))} cannot be found in this worktree"
    return reasons


def _is_missing(context: Context, path: str) -> bool:
    """For paths that the graph does not follow, such as folders and configuration files."""
    full = os.path.join(context.checkout.root if context.checkout else "", path)
    authorized = any(is_within(full, source.folder) for source in context.sources)
    return authorized and "*" not in path and not os.path.lexists(full)
