"""The export format: a header line, then one `{"table": ..., "row": ...}` a line."""

import json
import os
import re
from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime
from hashlib import sha256
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from ..governance import checking
from ..governance.authorize import MAX_BODY
from ..memory import origins, team, versions
from ..memory.bindings import ANY_GROUP, SHARED
from ..memory.context import OPERATOR
from ..memory.fields import Kind, Policy, Status, TargetType
from ..storage import tables
from ..storage.database import Database
from ..storage.tables import Row
from ..system.errors import MemoryGuardError
from ..system.home import write_private
from ..system.version import __version__
from . import private_files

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


# The tables that an export holds, in its order, and the shape of each one's rows.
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
    with db.snapshot():
        content = _of_project(db, project) if project else _everything(db)
    lines: list[Row] = [
        {"memoryguard_export": FORMAT, "version": __version__, "rows": sum(map(len, content.values()))}
    ]
    lines += [{"table": table, "row": row} for table, rows in content.items() for row in rows]
    write_private(path, "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines).encode())
    return {table: len(rows) for table, rows in content.items()}


def _everything(db: Database) -> dict[str, list[Row]]:
    content = {table: tables.select(db, table, "1 ORDER BY rowid") for table in _ROWS}
    # After a release that was undone, the ledger still holds the original.
    withheld = {row["memory_id"] for row in content["memories"] if versions.withheld(db, row)}
    content["changes"] = [c for c in content["changes"] if c["row_key"] not in withheld or not c["before"]]
    return _without_team(content)


def _without_team(content: dict[str, list[Row]]) -> dict[str, list[Row]]:
    """The team's records come with the repository. One in a chain stays, so that the chain is whole."""
    left_out = {
        row["memory_id"]
        for row in content["memories"]
        if team.owns(row) and not (row["supersedes"] or row["superseded_by"])
    }
    for table in ("memories", "links", "feedback", "changes") if left_out else ():
        content[table] = [row for row in content[table] if not _names_any(row, left_out)]
    return content


def _names_any(row: Row, ids: set[str]) -> bool:
    rows = (row, row.get("before") or {}, row.get("after") or {})
    return any(each.get(name) in ids for each in rows for name in ("memory_id", "other_id"))


def for_teammates(db: Database, project: str) -> list[Row]:
    """A project's own live memories, less those for other groups or certain agents, or of private files."""

    def is_private(entry: Row) -> bool:
        addressed = entry["effect"] == "include" and entry["target_type"] in (
            "agent",
            "agent_project",
            "group",
        )
        return bool(addressed and entry["target_id"] != SHARED)

    served = (
        "project_ref = ? AND status IN ('active', 'conflicted') AND share_group_id IN (?, ?) ORDER BY seq"
    )
    found = tables.select(db, "memories", served, (project, SHARED, ANY_GROUP))
    found = [each for each in found if not (team.owns(each) or any(map(is_private, each["audience"])))]
    private = private_files.only_from_them(db, project, found)
    return [record for record in found if record["memory_id"] not in private]


def _of_project(db: Database, project: str) -> dict[str, list[Row]]:
    """No earlier text, wording or evidence."""
    content: dict[str, list[Row]] = {table: [] for table in _ROWS}
    for table in ("projects", "aliases"):
        content[table] = tables.select(db, table, "project_ref = ?", (project,))
    found = {}
    for record in for_teammates(db, project):
        first = {name: value for name, value in record["provenance"][0].items() if name != "wording"}
        if not origins.is_in_project(first.get("file", "")):  # Its path is nobody else's business.
            first["file"] = os.path.basename(first["file"])
            first["digest"] = 0
        metadata = {name: value for name, value in record["metadata"].items() if name != "evidence"}
        found[record["memory_id"]] = record | {"provenance": [first], "metadata": metadata, "supersedes": []}
    content["memories"] = list(found.values())
    conflicts = tables.select(db, "links", "kind = 'conflict'")
    content["links"] = [link for link in conflicts if {link["memory_id"], link["other_id"]} <= found.keys()]
    released = "SELECT memory_id FROM decisions WHERE operation = 'quarantine_release' AND undone_by IS NULL"
    entries = [(SNAPSHOT, key) for key in found] + [
        ("quarantine_release", row[0]) for row in db.run(released)
    ]
    for operation, key in dict.fromkeys(entry for entry in entries if entry[1] in found):
        content["decisions"].append(entry := _stand_in(operation, found[key]))
        change = {"table_name": "memories", "row_key": key, "before": None, "after": found[key]}
        content["changes"].append({"decision_id": entry["decision_id"], **change})
    return content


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


def read(path: str, lines: Iterable[str]) -> dict[str, list[Row]]:
    """Every row of an export, checked. One bad line refuses the whole file."""
    content: dict[str, list[Row]] = {table: [] for table in _ROWS}
    header: Row = {}
    for number, text in enumerate(lines, 1):
        try:
            if text.strip() and header:
                line = msgspec.json.decode(text, type=_Line)
                row = _checked(line.table, line.row)
                content[line.table].append(row)
            elif text.strip():
                header = _header(text)
        except (ValueError, RecursionError, msgspec.MsgspecError, MemoryGuardError) as error:
            cause = re.sub(r"`str` matching regex '.*'", "an id such as m_0123456789abcdef", str(error))
            raise _refusal(f"{path}, line {number}: {cause[:200].rstrip('.')}") from error
    if (found := sum(map(len, content.values()))) < header.get("rows", 0) or not header:
        raise _refusal(f"{path} is cut short, with {found} of {header.get('rows', 'its')} rows")
    ids = Counter(row["memory_id"] for row in content["memories"])
    places = {None, *(row["project_ref"] for row in content["projects"])}
    for row in content["memories"]:
        if ids[row["memory_id"]] > 1 or row["project_ref"] not in places:
            fault = "twice" if ids[row["memory_id"]] > 1 else "without its project"
            raise _refusal(f"{path} holds {row['memory_id']} {fault}")
    return content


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
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _refusal(cause: str) -> MemoryGuardError:
    return MemoryGuardError("import_invalid", f"Nothing was imported. {cause}. Export it again, or mend it.")
