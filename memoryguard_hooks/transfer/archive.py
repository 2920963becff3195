"""The export format: a header line, then one `{"table": ..., "row": ...}` a line."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from datetime import datetime
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from .. import __version__
from ..errors import MemoryGuardError
from ..governance.authorize import MAX_BODY
from ..home import write_private
from ..memory.records import Kind, Policy, Status, TargetType
from ..storage import tables
from ..storage.database import Database
from ..storage.tables import Row

FORMAT = 1
Id = Annotated[str, Meta(pattern=r"^[a-z]_[0-9a-f]{16}\Z")]
Time = Annotated[str, Meta(pattern=r"^2\d{3}-(0[1-9]|1[0-2])-[0-3]\dT[0-2]\d:[0-5]\d:[0-5]\d\.\d{3}Z\Z")]
Count = Annotated[int, Meta(ge=1, le=2**31)]


class _Source(Struct, omit_defaults=True):
    agent_instance_id: str
    provider: str
    door: str
    session_id: str
    at: Time
    wording: str = ""


class _Entry(Struct, omit_defaults=True):
    target_type: TargetType
    target_id: str
    project_ref: Id | None
    effect: Literal["include", "exclude"]
    exception_id: str = ""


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
    table_name: Literal["memories", "links", "feedback", "decisions", "aliases", "bindings", "sources"]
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


def write(db: Database, path: str) -> dict[str, int]:
    """Export one consistent snapshot, and return how many rows of each table it holds."""
    db.run("BEGIN")
    try:
        content = {table: tables.select(db, table, "1 ORDER BY rowid") for table in _ROWS}
    finally:
        db.run("ROLLBACK")
    # After a release that was undone, the ledger still holds the original.
    withheld = {row["memory_id"] for row in content["memories"] if row["status"] == "quarantined"}
    content["changes"] = [c for c in content["changes"] if c["row_key"] not in withheld or not c["before"]]
    lines: list[Row] = [
        {"memoryguard_export": FORMAT, "version": __version__, "rows": sum(map(len, content.values()))}
    ]
    lines += [{"table": table, "row": row} for table, rows in content.items() for row in rows]
    write_private(path, "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines).encode())
    return {table: len(rows) for table, rows in content.items()}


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
        except (ValueError, RecursionError, msgspec.MsgspecError) as error:
            raise _refusal(f"{path}, line {number}: {str(error)[:200]}") from error
    if (found := sum(map(len, content.values()))) < header.get("rows", 0) or not header:
        raise _refusal(f"{path} is cut short, with {found} of {header.get('rows', 'its')} rows")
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
    for name in checked.keys() & {"created_at", "updated_at"}:
        datetime.fromisoformat(checked[name])
    if table == "changes":  # An undo would store these, so they are held to the same shapes.
        for side in ("before", "after"):
            checked[side] = None if checked[side] is None else _checked(checked["table_name"], checked[side])
    return checked


def _refusal(cause: str) -> MemoryGuardError:
    return MemoryGuardError("import_invalid", f"Nothing was imported. {cause}. Export it again, or mend it.")
