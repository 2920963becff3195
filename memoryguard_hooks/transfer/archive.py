"""The export format: a header line, then one `{"table": ..., "row": ...}` a line."""

import json
import os
import re
import tempfile
from collections.abc import Iterable, Iterator
from datetime import datetime
from hashlib import sha256
from itertools import chain
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from ..governance import checking
from ..governance.authorize import MAX_BODY
from ..memory import origins, records, team, versions
from ..memory.bindings import ANY_GROUP, SHARED
from ..memory.context import OPERATOR
from ..memory.fields import Kind, Policy, Status, TargetType
from ..storage import tables
from ..storage.database import Database
from ..storage.tables import Row
from ..system.errors import MemoryGuardError
from ..system.home import write_private
from ..system.version import __version__
from ..text import times
from . import private_files
from .spool import Content

FORMAT = 1
# The operation of the one ledger entry that a record has in a project's export.
SNAPSHOT = "memory_export"
Id = Annotated[str, Meta(pattern=r"^[a-z]_[0-9a-f]{16}\Z")]
Time = str  # `_checked` puts these into one form.
Count = Annotated[int, Meta(ge=1, le=2**31)]


class _Source(Struct, omit_defaults=True):
    agent_instance_id: str
    provider: str
    door: str
    session_id: str
    at: Time
    wording: str = ""
    file: str = ""
    digest: int | None = None
    paths: list[str] = []


class _Entry(Struct, omit_defaults=True):
    target_type: TargetType
    target_id: str
    project_ref: Id | None
    effect: Literal["include", "exclude"]
    exception_id: str = ""
    replaced_by: str = ""


class _Memory(Struct):
    memory_id: Id
    # Masks can make a stored text longer than the limit that it was written under.
    body: Annotated[str, Meta(min_length=1, max_length=4 * MAX_BODY["relevant"])]
    kind: Kind
    status: Status
    confidence: float
    locked: bool
    injection_policy: Policy
    priority: Annotated[int, Meta(ge=-100, le=100)]
    revision: Count
    supersedes: list[Id]
    superseded_by: Id | None
    provenance: Annotated[list[_Source], Meta(min_length=1)]
    agent_instance_id: str
    share_group_id: str
    project_ref: Id | None
    provider: str
    audience: list[_Entry]
    keywords: list[str]
    paths: list[str]
    metadata: dict[str, Any]
    created_at: Time
    updated_at: Time
    checks: list[dict[str, str | list[str]]] = []
    checks_approved: bool = False
    commands: list[str] = []
    errors: list[str] = []
    expires_at: Time | None = None


class _Link(Struct):
    link_id: Id
    kind: Literal["conflict", "pending"]
    memory_id: Id
    other_id: Id
    reason: str
    created_at: Time


class _Feedback(Struct):
    feedback_id: Id
    memory_id: Id
    outcome: str
    note: str
    agent_instance_id: str
    project_ref: Id | None
    created_at: Time


class _Decision(Struct):
    decision_id: Id
    operation: str
    outcome: str
    reason: str
    memory_id: Id | None
    agent_instance_id: str
    share_group_id: str
    project_ref: Id | None
    provider: str
    door: str
    session_id: str
    subagent_id: str
    tool_use_id: str
    undone_by: Id | None
    created_at: Time


class _Change(Struct):
    decision_id: Id
    table_name: str
    row_key: str
    before: dict[str, Any] | None
    after: dict[str, Any] | None


class _Project(Struct):
    project_ref: Id
    name: str
    created_at: Time


class _Alias(Struct):
    alias: str
    project_ref: Id
    root_commit: str | None


class _Folder(Struct):
    source_id: Id
    project_ref: Id
    path: str
    subfolder: str
    created_at: Time


class _Binding(Struct):
    agent_instance_id: str
    provider: str
    share_group_id: str | None


# The tables that an export holds, and the shape of each one's rows.
_ROWS: dict[str, type[Struct]] = {
    "projects": _Project,
    "aliases": _Alias,
    "bindings": _Binding,
    "sources": _Folder,
    "memories": _Memory,
    "links": _Link,
    "feedback": _Feedback,
    "decisions": _Decision,
    "changes": _Change,
}


class _Line(Struct):
    table: str
    row: dict[str, Any]


def write(db: Database, path: str, project: str | None = None) -> dict[str, int]:
    """Export one consistent snapshot, and return how many rows of each table it holds.

    With `project`, it holds only what the shared group is served from that project's own memories.
    """
    counts = dict.fromkeys(_ROWS, 0)
    os.makedirs(folder := os.path.dirname(path), 0o700, exist_ok=True)
    with tempfile.TemporaryFile(dir=folder) as lines:  # The header counts them, so they wait here.
        with db.snapshot():
            for table, row in _of_project(db, project) if project else _everything(db):
                counts[table] += 1
                lines.write(_line({"table": table, "row": row}))
        lines.seek(0)
        header = {"memoryguard_export": FORMAT, "version": __version__, "rows": sum(counts.values())}
        write_private(path, chain([_line(header)], lines))
    return counts


def _line(value: Row) -> bytes:
    return f"{json.dumps(value, ensure_ascii=False)}\n".encode()


def _everything(db: Database) -> Iterator[tuple[str, Row]]:
    # The team's records come with the repository. One in a chain stays, so that the chain is whole.
    teams = tables.stream(db, "memories", "agent_instance_id = ?", (team.TEAM,))
    left_out = {row["memory_id"] for row in teams if not (row["supersedes"] or row["superseded_by"])}
    # After a release that was undone, the ledger still holds the original.
    unserved = tables.stream(db, "memories", f"NOT {records.IS_LIVE}")
    withheld = {row["memory_id"] for row in unserved if versions.withheld(db, row)}
    for table in _ROWS:
        for row in tables.stream(db, table, "1 ORDER BY rowid"):
            is_teams = left_out and table != "decisions" and _names_any(row, left_out)
            if not (is_teams or (table == "changes" and row["row_key"] in withheld and row["before"])):
                yield table, row


def _names_any(row: Row, ids: set[str]) -> bool:
    rows = (row, row.get("before") or {}, row.get("after") or {})
    return any(each.get(name) in ids for each in rows for name in ("memory_id", "other_id"))


def for_teammates(db: Database, project: str) -> Iterator[Row]:
    """A project's own live memories, less those for other groups or certain agents, or of private files."""

    def is_private(entry: Row) -> bool:
        addressed = entry["effect"] == "include" and entry["target_type"] in (
            "agent",
            "agent_project",
            "group",
        )
        return bool(addressed and entry["target_id"] != SHARED)

    def served(also: str) -> Iterator[Row]:
        where = f"project_ref = ? AND {records.IS_LIVE} AND share_group_id IN (?, ?) AND {also} ORDER BY seq"
        found = tables.stream(db, "memories", where, (project, SHARED, ANY_GROUP))
        return (each for each in found if not (team.owns(each) or any(map(is_private, each["audience"]))))

    private = private_files.only_from_them(db, project, served("""instr(provenance, '"file"')"""))
    return (record for record in served("1") if record["memory_id"] not in private)


def _of_project(db: Database, project: str) -> Iterator[tuple[str, Row]]:
    """No earlier text, wording or evidence."""
    for table in ("projects", "aliases"):
        yield from ((table, row) for row in tables.select(db, table, "project_ref = ?", (project,)))
    releases = "SELECT memory_id FROM decisions WHERE operation = 'quarantine_release' AND undone_by IS NULL"
    released, found = {row[0] for row in db.run(releases)}, set()
    for record in map(_without_past, for_teammates(db, project)):
        found.add(key := record["memory_id"])
        yield "memories", record
        change = {"table_name": "memories", "row_key": key, "before": None, "after": record}
        for operation in [SNAPSHOT] + ["quarantine_release"] * (key in released):
            entry = _stand_in(operation, record)
            yield "decisions", entry
            yield "changes", {"decision_id": entry["decision_id"], **change}
    for link in tables.stream(db, "links", "kind = 'conflict'"):
        if {link["memory_id"], link["other_id"]} <= found:
            yield "links", link


def _without_past(record: Row) -> Row:
    first = {name: value for name, value in record["provenance"][0].items() if name != "wording"}
    first["session_id"] = ""  # With it, a teammate's agents would take the note for one of their own latest.
    if not origins.is_in_project(first.get("file", "")):  # Its path is nobody else's business.
        first["file"] = os.path.basename(first["file"])
        first["digest"] = 0
    metadata = {name: value for name, value in record["metadata"].items() if name != "evidence"}
    return record | {"provenance": [first], "metadata": metadata, "supersedes": []}


def _stand_in(operation: str, record: Row) -> Row:
    """An entry in place of a record's past. By its id, a store knows whether it has had this version."""
    version = sha256(
        f"{operation} {record['memory_id']} {record['revision']} {record['updated_at']}".encode()
    )
    outcome, reason = (
        ("shared", "Exported with its project.") if operation == SNAPSHOT else ("released", "Released.")
    )
    return {
        **dict.fromkeys(("provider", "session_id", "subagent_id", "tool_use_id"), ""),
        **{name: record[name] for name in ("memory_id", "share_group_id", "project_ref")},
        "decision_id": f"d_{version.hexdigest()[:16]}",
        "operation": operation,
        "outcome": outcome,
        "reason": reason,
        "agent_instance_id": OPERATOR,
        "door": "export",
        "undone_by": None,
        "created_at": record["updated_at"],
    }


def replaceable(path: str) -> bool:
    """Only an earlier export, or an empty file, is ever overwritten."""
    if not os.path.isfile(path):
        return not os.path.exists(path)
    with open(path, "rb") as file:
        start = file.read(100)
    return not start or b'"memoryguard_export"' in start


def read(path: str, lines: Iterable[str], content: Content) -> None:
    """Put every row of an export into `content`, checked. One bad line refuses the whole file."""
    header: Row = {}
    found = 0
    for number, text in enumerate(lines, 1):
        try:
            if text.strip() and header:
                line = msgspec.json.decode(text, type=_Line)
                row = _checked(line.table, line.row)
                content[line.table].add(row)
                found += 1
            elif text.strip():
                header = _header(text)
        except (ValueError, RecursionError, msgspec.MsgspecError, MemoryGuardError) as error:
            cause = re.sub(r"`str` matching regex '.*'", "an id such as m_0123456789abcdef", str(error))
            raise _refusal(f"{path}, line {number}: {cause[:200].rstrip('.')}") from error
    if found < header.get("rows", 0) or not header:
        raise _refusal(f"{path} is cut short, with {found} of {header.get('rows', 'its')} rows")
    if twice := content["memories"].repeated_key():
        raise _refusal(f"{path} holds {twice} twice")
    places = {None, *(row["project_ref"] for row in content["projects"])}
    for row in content["memories"]:
        if row["project_ref"] not in places:
            raise _refusal(f"{path} holds {row['memory_id']} without its project")


def _header(text: str) -> Row:
    header = msgspec.json.decode(text, type=dict)
    if not isinstance(header.get("memoryguard_export"), int) or not isinstance(header.get("rows"), int):
        raise ValueError("this is not the first line of a MemoryGuard export")
    if header["memoryguard_export"] > FORMAT:
        raise ValueError("a newer MemoryGuard wrote this export, so upgrade this one")
    return header


def _checked(table: str, row: Row) -> Row:
    if table not in _ROWS:
        raise ValueError(f"the table is none of {', '.join(_ROWS)}")
    checked: Row = msgspec.to_builtins(msgspec.convert(row, _ROWS[table]))
    for part in (checked, *checked.get("provenance", [])):
        part.update(
            {name: stored_time(name, part[name]) for name in part.keys() & {"created_at", "updated_at", "at"}}
        )
    if checked.get("expires_at") is not None:
        checked["expires_at"] = stored_time("expires_at", checked["expires_at"])
    if checked.get("checks"):  # A hook would match them, be it only after a restore or an undo.
        checked["checks"] = checking.validated(checked["checks"])
    if table == "changes":  # An undo would store these, so they are held to the same shapes.
        if checked["table_name"] not in _ROWS.keys() - {"projects", "changes"}:
            raise ValueError("table_name is not that of a table whose changes the ledger holds")
        for side in ("before", "after"):
            checked[side] = None if checked[side] is None else _checked(checked["table_name"], checked[side])
    return checked


def stored_time(name: str, text: str) -> str:
    """Any ISO 8601 time with a zone, in the store's form."""
    try:
        moment = datetime.fromisoformat(text)
        if not moment.tzinfo or not 2000 <= moment.year < 3000:
            raise ValueError("it has no time zone" if not moment.tzinfo else "its year is out of range")
    except ValueError as error:
        raise ValueError(f"{name} is not a time such as 2026-01-31T09:30:00Z ({error})") from error
    return times.stored(moment)


def _refusal(cause: str) -> MemoryGuardError:
    return MemoryGuardError("import_invalid", f"Nothing was imported. {cause}. Export it again, or mend it.")
