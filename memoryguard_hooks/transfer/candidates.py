"""Candidates: statements found in a document or a conversation, which become memories only if accepted."""

import json
import os
import re
from collections.abc import Container, Iterable
from hashlib import sha256
from itertools import islice
from pathlib import Path
from typing import Any

from ..governance import quarantine
from ..governance.judge import classify
from ..governance.screen import screen
from ..governance.write import write
from ..lifecycle import requests
from ..memory.context import Context
from ..memory.linked import Projects
from ..storage import backups, excerpts
from ..storage.database import Database
from ..storage.runtime import DAY, RUNTIME_FILE
from ..storage.tables import Row
from ..system.errors import MemoryGuardError
from ..system.home import write_private
from ..text.markdown import statements

MAX_CANDIDATES = 200
_LENGTHS = range(8, 601)
_DECIDED = (
    r"(?i)\b(?:we (?:decided|agreed|chose|settled on|use|don.t use|deploy)|by convention|must(?: not)?|never"
    r"|always|do not|don.t ever|root cause)\b|決めた|ことにした|必ず|禁止|决定|约定|必须|一律"
)


def lasting_statements(text: str, *, spoken: bool = False) -> list[str]:
    """What seems worth keeping in Markdown or plain text.

    Most orders in a `spoken` turn are for the task at hand, so there the wording has to say that it lasts.
    """
    if spoken and (asked := requests.explicit(text)):
        return [asked]
    parts = requests.sentences(text) if spoken else [note.body for note in statements(text)]
    return [
        part
        for part in parts
        if len(part) in _LENGTHS and not requests.asks(part)
        if requests.lasting(part)
        or re.search(_DECIDED, part)
        or (not spoken and classify(part)[0] in ("preference", "procedure", "correction"))
    ]


def propose(
    context: Context,
    found: Iterable[tuple[str, Row]],
    *,
    group: str | None = None,
    project: str | None = None,
) -> list[Row]:
    """Candidates for statements, each with its evidence. The caller may accept them for a day.

    `group` and `project` are the source's, where it has them: accepting saves there, not where the caller is.
    What screening flags is left out, so a preview neither shows nor keeps it.
    """
    own = {"share_group_id": context.group, "project_ref": context.project}
    place = own | {"share_group_id": group or context.group, "project_ref": project or context.project}
    # The same words from two places are two candidates.
    salt = "" if place == own else repr(place)
    unflagged = (
        (body, screen(context.plugins, evidence)[0])
        for body, evidence in found
        if not screen(context.plugins, body)[1]
    )
    candidates: dict[str, Row] = {}
    for body, evidence in islice(unflagged, MAX_CANDIDATES):
        candidate_id = f"c_{sha256((salt + body).encode()).hexdigest()[:16]}"
        candidate = {"candidate_id": candidate_id, "body": body, "kind": classify(body)[0]}
        candidates.setdefault(candidate_id, candidate | place | {"evidence": evidence})
    context.runtime.write(_scope(context), candidates, seconds=DAY)
    return list(candidates.values())


def accept(context: Context, candidate_ids: list[str], scope: str | None) -> list[Row]:
    """Send candidates through the write path as ordinary memories, all or none."""
    waiting = context.runtime.read(_scope(context))
    if unknown := [each for each in candidate_ids if each not in waiting]:
        raise MemoryGuardError(
            "candidate_not_found",
            f"{len(unknown)} of those ids name no candidate previewed here in the last day. Preview again.",
        )
    context.caller = context.caller._replace(door="extraction")
    with context.db.transaction():
        projects, written = Projects(context), []
        for each in (waiting[candidate_id] for candidate_id in dict.fromkeys(candidate_ids)):
            there = context
            if context.caller.operator:  # An agent's sources are all in its own group and project.
                project = projects.now(each.get("project_ref") or "")
                there = AtSource(context, each.get("share_group_id") or context.group, project)
            result = write(there, each["body"], scope=scope, metadata={"evidence": each["evidence"]})
            written.append({"candidate_id": each["candidate_id"]} | result)
        return written


class AtSource(Context):
    """The user in a source's group and project, whose folder need not be at hand. It closes nothing."""

    def __init__(self, context: Context, group: str, project: str) -> None:
        vars(self).update(vars(context), db=context.db, runtime=context.runtime, group=group)
        self._own = project
        if project:
            self.project = project

    def require_project(self) -> str:
        return self._own or super().require_project()


def forget_conversations(context: Context, session_ids: Container[str]) -> list[str]:
    """Erase what previews and extractions kept of these conversations, but for the accepted sentences.

    Returns the files that could not be cleaned.
    """

    def previewed(scope: str, value: Any) -> bool:
        return scope.startswith("candidates/") and value["evidence"].get("session_id") in session_ids

    def drop_excerpts(db: Database) -> None:
        for statement in excerpts.REMOVAL:
            db.run(statement)

    left = [] if context.runtime.erase(previewed) else [os.path.join(context.home, RUNTIME_FILE)]
    left += backups.erase_everywhere(context.home, context.db, drop_excerpts)
    for held in Path(context.home).glob("quarantine/*.json"):
        original = quarantine.original(context.home, held.stem) or {}
        if (kept := excerpts.dropped(original)) != original:
            write_private(str(held), json.dumps(kept).encode())
    return left


def _scope(context: Context) -> str:
    place = context.checkout and (context.checkout.git_directory or context.checkout.root)
    return f"candidates/{context.caller.agent}/{context.group}/{place!a}"
