"""Previewing what documents could give to memory, and accepting candidates from any preview."""

import os
from pathlib import Path
from typing import Annotated

from msgspec import Meta

from ..memory import checkouts, projects
from ..memory.context import Context
from ..memory.fields import Scope
from ..storage.tables import Row
from ..system.errors import MemoryGuardError
from ..text.tilde import with_home
from .catalog import operation
from .transfer import memory_import


@operation("sources", words="document candidates 提取 文档 候选")
def extract_memories(context: Context, *, path: str) -> Row:
    """Preview the statements worth keeping in a Markdown or text file of an authorized source."""
    from ..transfer import candidates, reading

    file = _document(context, path)
    found = candidates.lasting_statements(reading.text_of(file))
    checkout = checkouts.locate(str(file.parent)) if context.caller.operator else None
    project = projects.find(context.db, checkout) if checkout else None
    cited = ((body, {"file": str(file)}) for body in found)
    return {"candidates": candidates.propose(context, cited, project=project)}


@operation("sources", changes=True, words="extracted 接受 采纳 候选")
def accept_candidates(
    context: Context,
    *,
    candidate_ids: Annotated[list[str], Meta(min_length=1, max_length=200)],
    scope: Scope | None = None,
) -> list[Row]:
    """Write candidates previewed from a document or a conversation as ordinary memories.

    Each goes to its source's group and project. Scope "user" means every project.
    """
    from ..transfer import candidates

    return candidates.accept(context, candidate_ids, scope)


@operation("sources", words="notes markdown 导入 预览")
def import_preview(context: Context, *, path: str, scope: Scope | None = None) -> Row:
    """Say what importing a Markdown or text file of an authorized source would do, without doing it."""
    return dict(memory_import.run(context, path=str(_document(context, path)), scope=scope, preview=True))


def _document(context: Context, path: str) -> Path:
    from ..transfer.finding import SUFFIXES

    file = Path(os.path.realpath(os.path.join(context.workspace, with_home(path))))
    if not context.caller.operator and not any(file.is_relative_to(s.folder) for s in context.sources):
        raise MemoryGuardError(
            "source_not_found",
            "That file is in no authorized source. Ask the user for `memoryguard source add`.",
        )
    if file.suffix.lower() not in SUFFIXES or not file.is_file():
        raise MemoryGuardError("invalid_argument", f"{file} is not a file ending in {', '.join(SUFFIXES)}.")
    return file
