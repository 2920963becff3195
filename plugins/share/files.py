"""The folder's files. Anybody who can commit has written them, so none is trusted."""

import os
import re
import stat
from hashlib import sha256
from pathlib import Path

from memoryguard_hooks import Context, MemoryGuardError
from memoryguard_hooks.governance import quarantine
from memoryguard_hooks.governance.screen import masked_name
from memoryguard_hooks.memory import origins, records, team
from memoryguard_hooks.memory.bindings import ANY_GROUP, SHARED
from memoryguard_hooks.storage import tables
from memoryguard_hooks.storage.tables import Row
from memoryguard_hooks.system import platforms
from memoryguard_hooks.system.home import drafted
from memoryguard_hooks.transfer.memory_file import MemoryFile, fingerprint, invalid, plain
from memoryguard_hooks.transfer.placeless import Placeless, is_machines
from memoryguard_hooks.transfer.portable import Porter

from .watching import FOLDER, folder

MAX_BYTES = 2**17
NAME = re.compile(r"[\w .,+()'&-]{1,120}")
# All that a file can say. Whom it reaches, and what it replaces, is not for a repository to decide.
_SAID = (
    *("body", "kind", "rule", "priority", "checks", "checks_for"),
    *(*tables.CUES, "only_for_paths", "expires_at", "created"),
)


def read(root: str, name: str) -> bytes:
    path = os.path.join(folder(root), name)
    if not NAME.fullmatch(name):
        raise invalid("Its name is long or has odd characters", "Rename it")
    try:
        status = os.lstat(path)
        if not stat.S_ISREG(status.st_mode):
            what = "a symbolic link" if stat.S_ISLNK(status.st_mode) else "no plain file"
            raise invalid(f"It is {what}", f"Put the memory's own file in {FOLDER}")
        if status.st_size > MAX_BYTES:
            raise invalid(f"It is over {MAX_BYTES >> 10} KiB", "Shorten it")
        with open(path, "rb") as file:
            return file.read(MAX_BYTES)
    except OSError as error:
        raise invalid(f"It cannot be read ({error.strerror})", "Mend that") from None


def write(path: Path, data: bytes) -> None:
    """Replace a file of the project whole."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        mode = path.stat().st_mode if path.exists() else path.parent.stat().st_mode & 0o666
        with drafted([data], str(path.with_name(f".{path.name}."))) as draft:
            os.chmod(draft, stat.S_IMODE(mode))
            platforms.replace(draft, path)
    except OSError as error:
        raise unwritable(path, error) from None


def unwritable(path: Path, error: OSError) -> MemoryGuardError:
    return MemoryGuardError("share_failed", f"{path} cannot be changed ({error.strerror}). Mend that first.")


def record_id(project: str, name: str, data: bytes) -> str:
    """Each version of a file is a record of its own, so two checkouts can hold two versions."""
    content = data.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")
    return "m_" + sha256(ascii((project, name)).encode() + content).hexdigest()[:16]


def to_record(context: Context, project: str, name: str, memory_id: str, file: MemoryFile) -> Row:
    """What a file proposes, for this project only. It is not yet screened."""
    if file.audience or file.group != SHARED:
        raise invalid(
            "It is for certain agents, and a team's memory is for all", "Take `audience` and `group` out"
        )
    if file.checks and not file.rule:
        raise invalid("It has checks, and only a rule does", "Add `rule: true`, or take them out")
    said = MemoryFile(**{field: getattr(file, field) for field in _SAID}, author=team.TEAM, door="checkout")
    said.checks = file.checks if file.checks_approved is not False else []
    said.paths = _inside(file.paths)
    porter = Porter(context)
    record = porter.checked(porter.to_record(memory_id, said))
    at = min(record["created_at"], tables.timestamp())
    source = record["provenance"][0] | {"at": at, "file": f"{FOLDER}/{name}"}
    if file.shared_by:
        source["shared_by"] = sharer(file)
    return record | {
        "project_ref": project,
        "locked": file.rule,
        "checks_approved": bool(record["checks"]),
        "provenance": [source],
        "created_at": at,
        "updated_at": at,
    }


def sharer(file: MemoryFile) -> str:
    return "".join(filter(str.isprintable, " ".join(file.shared_by.split())[:80]))


def screen(context: Context, record: Row) -> None:
    source = record["provenance"][0]
    findings = quarantine.inspect(context.plugins, record | {"metadata": source.get("shared_by", "")})[1]
    if findings or masked_name(context.plugins, source["file"]) != source["file"]:
        label = findings[0].label if findings else "in its name"
        raise invalid(f"It holds what may not be stored ({label})", "Take that out")


def terms(record: Row) -> str:
    """What a yes to a rule is a yes to. Its keywords and its file's name can change without another."""
    agreed = [record[name] for name in ("body", "checks", "priority", "expires_at")]
    return sha256(ascii(agreed).encode()).hexdigest()[:32]


def why_private(record: Row, project: str | None) -> str:
    """Why a memory cannot be shared in this project, or "" if it can."""
    if team.owns(record):
        return "It is the team's already."
    if not project or record["project_ref"] != project:
        return "It is not this project's own. Give it to this project with `memory edit --scope project`."
    if record["status"] not in records.LIVE or (record["injection_policy"], record["status"]) == (
        "always",
        "conflicted",
    ):
        return f"It is {record['status']}, and so not in use."
    everybody = {("project", project), ("group", SHARED), ("system", "")}
    included = {(e["target_type"], e["target_id"]) for e in record["audience"] if e["effect"] == "include"}
    is_narrowed = included - everybody or any(entry["effect"] == "exclude" for entry in record["audience"])
    if is_narrowed or record["share_group_id"] not in (SHARED, ANY_GROUP):
        return "It is for certain agents, and a team's memory is for all. Save it again for everybody."
    return ""


def to_file(context: Context, record: Row) -> MemoryFile:
    """A memory of the user's as the team gets it, with nothing of how it was made."""
    root = context.checkout.root if context.checkout else ""
    limited = bool(origins.only_for(record))
    record = record | Placeless(context.db, context.project, root).fields(record)
    body, checks = plain(record["body"]), record["checks"] if record["checks_approved"] else []
    return MemoryFile(
        body=body,
        rule=record["injection_policy"] == "always",
        checks=checks,
        checks_for=fingerprint(body) if checks else "",
        paths=_inside(record["paths"]),
        only_for_paths=limited,
        expires_at=record["expires_at"] or "",
        **{name: record[name] for name in ("kind", "priority", "keywords", "commands", "errors")},
    )


def says_the_same(context: Context, file: MemoryFile, record: Row) -> bool:
    ours = to_file(context, record)
    return all(getattr(file, name) == getattr(ours, name) for name in _SAID if name != "created")


def _inside(paths: list[str]) -> list[str]:
    return [path for path in paths if not (is_machines(path) or ".." in re.split(r"[/\\]", path))]
