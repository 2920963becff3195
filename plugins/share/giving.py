"""Putting the user's memories into the folder, and taking files out. We never commit or push."""

import os
from collections.abc import Callable
from pathlib import Path

from memoryguard_hooks import Context, MemoryGuardError
from memoryguard_hooks.governance import quarantine
from memoryguard_hooks.memory import records, team
from memoryguard_hooks.storage import tables
from memoryguard_hooks.storage.tables import Row
from memoryguard_hooks.text import instructions
from memoryguard_hooks.transfer import following, memory_file
from memoryguard_hooks.transfer.memory_file import MemoryFile

from . import files, git
from .watching import FOLDER, MAX_FILES, folder, listing


class Giver:
    def __init__(self, context: Context, root: str, *, overwrite: bool, named: bool) -> None:
        self.context, self.root, self.overwrite, self.named = context, root, overwrite, named
        self.sharer, self.followed = git.user_name(root), following.names(context)
        self.there = {name: readable(root, name) for name in sorted(listing(root))[:MAX_FILES]}
        self.said = {_claim(file): name for name, file in self.there.items() if file}

    def plan(self, record: Row) -> Row:
        """What sharing a memory comes to: "added", "updated", "unchanged" or, with a reason, "refused"."""
        name, file = f"{record['memory_id']}.md", files.to_file(self.context, record)
        item = {"memory_id": record["memory_id"], "body": record["body"], "rule": file.rule, "replaces": []}
        item |= {
            "file": f"{FOLDER}/{name}",
            "outcome": "refused",
            "reason": self._objection(record, name, file),
        }
        if item["reason"]:
            return item | {"file": None}
        if name not in self.there and (other := self.said.get(_claim(file))):
            return item | {"outcome": "unchanged", "file": f"{FOLDER}/{other}"}
        same = (old := self.there.get(name)) and files.says_the_same(self.context, old, record)
        outcome = "unchanged" if same else "updated" if name in self.there else "added"
        return item | {"outcome": outcome, "replaces": self._forerunners(record)}

    def give(self, record: Row, item: Row) -> None:
        if item["outcome"] in ("added", "updated"):
            file = files.to_file(self.context, record)
            file.shared_by, file.created = self.sharer, record["updated_at"]
            files.write(Path(self.root, item["file"]), memory_file.render(file))
        for name in item["replaces"]:
            remove(Path(self.root, name))

    def _objection(self, record: Row, name: str, file: MemoryFile) -> str:
        if reason := files.why_private(record, self.context.project):
            return reason
        if not (self.named or name in self.there) and (source := _instruction_file(record, self.followed)):
            return f"It is from {source}, which the team has already or is not to have. To share it, name it."
        text = {field: getattr(file, field) for field in quarantine.TEXT_FIELDS}
        if findings := quarantine.inspect(self.context.plugins, text)[1]:
            return f"It holds what may not leave this machine ({findings[0].label}). Take that out."
        path = os.path.join(folder(self.root), name)
        if os.path.islink(path) or os.path.isdir(path):
            return f"{FOLDER}/{name} is no plain file. Remove it."
        if name in self.there and not (
            self.overwrite or is_version_of(self.context, self.there[name], record)
        ):
            return f"Somebody has changed {FOLDER}/{name}. Edit that file, or replace it with --overwrite."
        return ""

    def _forerunners(self, record: Row) -> list[str]:
        """The files of the memories that this one has corrected, if they are as the user left them."""
        found, waiting, seen = [], list(record["supersedes"]), set()
        while waiting:
            old = tables.load(self.context.db, "memories", waiting.pop())
            if old and old["memory_id"] not in seen and old["status"] == "superseded":
                seen.add(old["memory_id"])
                waiting += old["supersedes"]
                if is_version_of(self.context, self.there.get(name := f"{old['memory_id']}.md"), old):
                    found.append(f"{FOLDER}/{name}")
        return found


def _instruction_file(record: Row, followed: list[str]) -> str:
    """The one that it was imported from. Of a memory from another machine, only the file's name is known."""
    first = record["provenance"][0]
    name = str(first.get("file") or record["metadata"].get("source", ""))
    is_one = name in followed or instructions.folder_of(name) is not None  # What one includes is followed.
    return name if first["door"] == "import" and is_one else ""


def readable(
    root: str, name: str, parse: Callable[[bytes], MemoryFile] = memory_file.parse
) -> MemoryFile | None:
    try:
        return parse(files.read(root, name))
    except MemoryGuardError:
        return None


def is_version_of(context: Context, file: MemoryFile | None, record: Row) -> bool:
    """Whether a file says only what this memory says or has said."""
    changes = tables.select(context.db, "changes", "row_key = ? AND after NOT NULL", (record["memory_id"],))
    past = (record, *(change["after"] for change in changes))
    return file is not None and any(files.says_the_same(context, file, each) for each in past)


def everything(context: Context) -> list[Row]:
    own = f"project_ref = ? AND {records.IS_LIVE} AND agent_instance_id != ? ORDER BY seq"
    return tables.select(context.db, "memories", own, (context.project, team.TEAM))


def file_of(context: Context, root: str, reference: str) -> Path:
    """The file that an id, of the user's memory or of the team's, or a file's name means."""
    record = tables.load(context.db, "memories", reference)
    named = record["provenance"][0].get("file", "") if record and team.owns(record) else reference
    there, base = listing(root), os.path.basename(named)
    name = next((each for each in (base, f"{base}.md") if each in there), None)
    if record and not name:  # A teammate has shared the same.
        claim = _claim(files.to_file(context, record))
        name = next(
            (each for each in there if (file := readable(root, each)) and _claim(file) == claim), None
        )
    if not name:
        raise MemoryGuardError(
            "memory_not_found", f"{FOLDER} has no file for {reference[:80]}. See `memoryguard share status`."
        )
    return Path(folder(root), name)


def remove(path: Path) -> None:
    try:
        path.unlink(missing_ok=True)
    except OSError as error:
        raise files.unwritable(path, error) from None


def _claim(file: MemoryFile) -> str:
    return repr((tables.plain(file.body), file.rule, file.checks, file.status))
