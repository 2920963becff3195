"""Between a record and its file, which holds nothing that is particular to this machine."""

import json
from collections.abc import Callable, Container, Iterable
from functools import cache, partial
from typing import TypeVar

import msgspec

from ..governance import authorize, checking, cueing
from ..memory import identities, naming, origins, records
from ..memory.context import OPERATOR, Context
from ..storage import tables
from ..storage.schema import CONVERSATION_DOORS
from ..storage.tables import Row
from . import placeless
from .archive import stored_time
from .memory_file import Entry, MemoryFile, fingerprint, invalid, plain

T = TypeVar("T")
_AS_THEY_ARE = ("kind", "locked", "priority", "confidence", "supersedes", "superseded_by")


class Porter:
    """`kept_local` are the projects that no file may name."""

    def __init__(self, context: Context, kept_local: Container[str] = ()) -> None:
        self.context, self.db, self.kept_local = context, context.db, kept_local
        self._names: dict[str, list[str]] = {}
        self._found: dict[tuple[str, ...], str] = {}
        self._placeless = cache(partial(placeless.Placeless, self.db))

    def names(self, project: str | None) -> list[str]:
        """What a project is called on every machine: nothing, if it has no git or is kept local."""
        if not project or project in self.kept_local:
            return []
        if project not in self._names:
            self._names[project] = identities.portable(self.db, project)
        return self._names[project]

    def project(self, names: list[str], name: str = "") -> str | None:
        """The project that a file means. One that has no checkout here yet is made."""
        if names and tuple(names) not in self._found:
            self._found[tuple(names)] = identities.adopt(self.db, names, name)
        return self._found.get(tuple(names))

    def forget(self) -> None:
        """Call this after a rollback, which takes back the projects that were made."""
        self._found.clear()

    def to_file(self, record: Row) -> MemoryFile | None:
        """None if it is for a project that has no name elsewhere. Its conflicts are left to the caller."""
        included = [entry for entry in record["audience"] if entry["effect"] == "include"]
        if any(map(self._is_local, [record, *included])):
            return None
        body, first = plain(record["body"]), record["provenance"][0]
        metadata = {name: value for name, value in record["metadata"].items() if not _is_private(name, value)}
        project = record["project_ref"] and tables.select(
            self.db, "projects", "project_ref = :project_ref", record
        )
        return MemoryFile(
            body=body,
            status=records.undisputed(record)["status"],
            project=self.names(record["project_ref"]),
            project_name=project[0]["name"] if project else "",
            group=record["share_group_id"],
            audience=[self._entry(entry) for entry in record["audience"] if not self._is_local(entry)],
            rule=record["injection_policy"] == "always",
            checks_approved=None
            if record["checks_approved"] == bool(record["checks"])
            else record["checks_approved"],
            checks_for=fingerprint(body) if record["checks"] else "",
            only_for_paths=bool(origins.only_for(record)),
            expires_at=record["expires_at"] or "",
            metadata=json.dumps(metadata, ensure_ascii=False, sort_keys=True) if metadata else "",
            author=record["agent_instance_id"],
            door=first["door"],
            conversation=first["session_id"][:200] if first["door"] in CONVERSATION_DOORS else "",
            created=record["created_at"],
            **{name: record[name] for name in _AS_THEY_ARE},
            **self._placeless(record["project_ref"]).fields(record),
        )

    def to_record(self, memory_id: str, file: MemoryFile, local: Row | None = None) -> Row:
        """The record as a file has it, with what only `local` can hold. It is not yet screened."""
        record = local or self._new(memory_id, file)
        private = {name: value for name, value in record["metadata"].items() if _is_private(name, value)}
        project = self._meant(file.project, record, file.project_name)
        audience = [self._stored(entry, record) for entry in file.audience]
        given = {name: getattr(file, name) for name in placeless.FIELDS}
        record = record | {
            **{name: getattr(file, name) for name in _AS_THEY_ARE},
            **self._placeless(project).taken(record, given),
            "body": record["body"] if plain(record["body"]) == file.body else file.body,
            "status": file.status,
            "project_ref": project,
            "share_group_id": file.group,
            "audience": _in_order(record["audience"], audience, self._is_local),
            "injection_policy": "always" if file.rule else "relevant",
            "checks_approved": bool(file.checks) if file.checks_approved is None else file.checks_approved,
            "expires_at": _time("expires_at", file.expires_at) if file.expires_at else None,
            "metadata": _object(file.metadata) | private,
        }
        if file.checks and file.checks_for not in ("", fingerprint(file.body)):  # It was reworded by hand.
            return record | {"checks": checking.checked(record, None, by_user=False)["checks"]}
        return record

    def checked(self, record: Row) -> Row:
        """A record from a file, held to the limits of any write."""
        if record["status"] in records.OPEN:
            authorize.check_content(record)
        cues = cueing.normal({name: record[name] for name in tables.CUES})
        return record | cues | {"checks": checking.validated(record["checks"])}

    def _new(self, memory_id: str, file: MemoryFile) -> Row:
        author, at = (
            file.author or OPERATOR,
            _time("created", file.created) if file.created else tables.timestamp(),
        )
        who = {"agent_instance_id": author, "provider": ""}
        source: Row = {**who, "door": file.door or "file", "session_id": file.conversation, "at": at}
        source |= {origins.LIMITED: True} if file.only_for_paths else {}
        times = {"created_at": at, "updated_at": at, "revision": 1}
        blank: Row = {"body": "", "audience": [], "metadata": {}}
        return {"memory_id": memory_id, "provenance": [source], **who, **times, **blank}

    def _is_local(self, row: Row) -> bool:
        return bool(row["project_ref"]) and not self.names(row["project_ref"])

    def _entry(self, entry: Row) -> Entry:
        fields = {name: value for name, value in entry.items() if name != "project_ref"}
        target = "" if entry["target_type"] == "project" else entry["target_id"]
        return msgspec.convert(
            fields | {"target_id": target, "project": self.names(entry["project_ref"])}, Entry
        )

    def _meant(self, names: list[str], record: Row, name: str = "") -> str | None:
        """Another machine may have linked two projects. Here, a record stays with the one that it has."""
        for own in (each.get("project_ref") for each in (record, *record["audience"])):
            if naming.addresses(names) & naming.addresses(self.names(own)):
                return own
        return self.project(names, name)

    def _stored(self, entry: Entry, record: Row) -> Row:
        project = self._meant(entry.project, record)
        target = project or "" if entry.target_type == "project" else entry.target_id
        exception = {
            name: value for name in ("exception_id", "replaced_by") if (value := getattr(entry, name))
        }
        named = {"target_type": entry.target_type, "target_id": target, "project_ref": project}
        return {**named, "effect": entry.effect, **exception}


def _in_order(local: list[T], given: Iterable[T], stays: Callable[[T], bool]) -> list[T]:
    """`given` with those of `local` that no file holds: `local` itself, if that makes no difference."""
    given = list(given)
    return local if [each for each in local if not stays(each)] == given else [*given, *filter(stays, local)]


def _is_private(name: str, value: object) -> bool:
    return name == "evidence" or bool(placeless.ABSOLUTE.search(json.dumps([name, value])))


def _object(text: str) -> Row:
    try:
        return msgspec.json.decode(text or "{}", type=dict)
    except (msgspec.DecodeError, RecursionError):
        raise invalid("Its metadata is not a JSON object", "Correct that") from None


def _time(name: str, text: str) -> str:
    try:
        return stored_time(name, text if ":" in text or "T" in text else f"{text}T23:59:59Z")
    except ValueError as error:
        raise invalid(f"Its {error}", "Correct that") from None
