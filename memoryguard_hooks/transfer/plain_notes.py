"""Memories as plain Markdown: one page to leave with, or the files of a host's own memory."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from itertools import filterfalse

from ..memory import expiry, records, team
from ..memory.bindings import ANY_GROUP, SHARED
from ..storage import tables
from ..storage.database import Database
from ..storage.tables import Row
from ..system.home import write_private
from ..text import fencing, letters
from ..text.framing import inert
from ..text.times import local
from . import archive

_MARK = "<!-- Notes from `memoryguard export`. Another export to this file replaces it. -->"
_SUMMARY = 200
# A tag, an image, a heading, a fence or a control character: what would act on a page or on a terminal.
_ACTIVE = re.compile(
    r"<[A-Za-z!/?]|!\[|^ {0,3}(?:#|```|~~~|[=-]+ *$|\[(?:\\[\s\S]|[^][\\])*+\]:)|[\0-\b\v-\x1f\x7f-\x9f]",
    re.M,
)


def live(db: Database) -> Iterator[Row]:
    """The memories that are served, oldest first."""
    own = f"{records.IS_LIVE} AND agent_instance_id != ? ORDER BY seq"
    return filterfalse(expiry.is_over, tables.stream(db, "memories", own, (team.TEAM,)))


def write(db: Database, path: str, project: str | None) -> dict[str, int]:
    """Export the live memories of every project or, with `project`, what a teammate may have of one."""
    with db.snapshot():
        names = {row["project_ref"]: row["name"] for row in tables.select(db, "projects")}
        parts: dict[tuple[str, str, str], list[str]] = {}
        found = filterfalse(expiry.is_over, archive.for_teammates(db, project)) if project else live(db)
        for record in found:
            owner, group = record["project_ref"] or "", record["share_group_id"]
            part = names.get(owner, ""), owner, "" if group in (SHARED, ANY_GROUP) else group
            parts.setdefault(part, []).append(record["memory_id"])
        write_private(path, map(str.encode, _page(db, parts)))
    return {"memories": sum(map(len, parts.values()))}


def _page(db: Database, parts: dict[tuple[str, str, str], list[str]]) -> Iterator[str]:
    """Records are read again one by one, since they may not all fit in memory."""
    yield f"{_MARK}\n"
    for (name, _, group), ids in sorted(parts.items()):
        yield "\n"
        title = (name or "Every project") + f" (group {group})" * bool(group)
        yield from _pieces(title, filter(None, (tables.load(db, "memories", each) for each in ids)))


def replaceable(path: str) -> bool:
    """Only an earlier export of notes, or an empty file, is ever overwritten."""
    if not os.path.isfile(path):
        return not os.path.exists(path)
    with open(path, "rb") as file:
        return file.read(len(_MARK)) in (b"", _MARK.encode())


def section(title: str, found: list[Row]) -> str:
    return "".join(_pieces(title, found))


def _pieces(title: str, found: Iterable[Row]) -> Iterator[str]:
    yield f"# {fencing.heading(title)}\n"
    rules, gap = "", "\n"
    for record in found:
        if _is_rule(record):
            rules += f"{item(record)}\n"
        else:
            yield f"{gap}{item(record)}\n"
            gap = ""
    yield rules and f"\n## Rules\n\n{rules}"


def item(record: Row) -> str:
    """One item of a list. Its text is word for word, in a fence if it could be more than text."""
    body, remarks = record["body"].replace("\r\n", "\n"), _remarks(record)
    lines = (fencing.fenced(body) if _ACTIVE.search(body) else body).split("\n")
    first, *rest = lines + [f"({fencing.heading(remarks)})"] * bool(remarks)
    return "\n".join([f"- {first}", *(line and f"  {line}" for line in rest)])


def topic_file(record: Row) -> str:
    """A note in a file of its own, which an import reads back as the same memory."""
    kind = "user" if not record["project_ref"] else "feedback" if _is_rule(record) else "project"
    name, description = (json.dumps(text, ensure_ascii=False) for text in (_title(record), _summary(record)))
    return (
        f"---\nname: {name}\ndescription: {description}\nmetadata:\n  type: {kind}\n---\n{record['body']}\n"
    )


def index_line(record: Row, target: str) -> str:
    return f"- [{_title(record)}]({target}) — {_summary(record)}"


def file_name(record: Row) -> str:
    return f"{slug(_title(record))}-{record['memory_id'][2:8]}.md"


def slug(text: str) -> str:
    return "-".join(letters.findall(r"[^\W_]+", text.lower()))[:40] or "note"


def _is_rule(record: Row) -> bool:
    return bool(record["injection_policy"] == "always")


def _title(record: Row) -> str:
    return " ".join(letters.findall(r"\w+", record["body"][:200])[:5])[:40] or "Note"


def _summary(record: Row) -> str:
    text, remarks = inert(record["body"]), inert(_remarks(record))
    cut = text[:_SUMMARY] + "…" * (len(text) > _SUMMARY)
    return "Rule: " * _is_rule(record) + cut + f" ({remarks[:_SUMMARY]})" * bool(remarks)


def _remarks(record: Row) -> str:
    """What narrows a memory or puts it in doubt, and would be lost with its text alone."""
    remarks = [f"About {', '.join(record['paths'])}."] * bool(record["paths"])
    if record["expires_at"]:
        remarks.append(f"Until {local(record['expires_at'])}.")
    if record["status"] == "conflicted":
        remarks.append(f"Another note disagrees; this one is of {record['created_at'][:10]}.")
    return " ".join(remarks)
