"""Errors in a person's words. The operations word theirs for agents and the command line."""

import re
from collections.abc import Collection, Container

from memoryguard_hooks import MemoryGuardError
from memoryguard_hooks.operations.catalog import Catalog

from . import Page
from .fields import Fields

_SETTLED = "Nothing was done: that pair was settled after you opened this page."
_BY_CODE = {
    "conflict_not_found": _SETTLED,
    "pending_not_found": _SETTLED,
    "memory_not_found": "There is no such memory. It may have been purged.",
    "decision_not_found": "There is nothing left to undo.",
    "already_undone": "That was undone already. To bring it back, undo the undo.",
    "candidate_not_found": "Nothing was saved: that list is out of date. Tick them again.",
    "source_not_found": "That folder is not among the sources. It may have been removed.",
    "task_not_found": "There is no such task. It may have been erased.",
    "operation_id_reused": "That form was sent before with other text. Check the page, then send it again.",
    "project_required": "This needs a project whose folder is on this machine. Choose one in the menu.",
}
# What the pages call an argument, where that is not its name.
_LABELS = {"body": "text", "query": "search", "path": "folder", "offset": "page", "ids": "selection"}
_REJECTED = re.compile(r"\w+: (?P<problem>.*?)(?: - at `\$(?P<place>.*?)`)?\. It takes [\w, ]+\.", re.DOTALL)
_BOUND = re.compile(r"Expected `(?P<type>\w+)`(?: of length)? (?P<side>[<>])= (?P<bound>-?\d+)")
_BOUNDS = {
    ("str", "<"): "The {} holds {:,} characters at most. Shorten it.",
    ("str", ">"): "The {} is missing. Fill it in.",
    ("array", "<"): "Too many are ticked. Choose {1:,} at most.",
    ("array", ">"): "Too few are ticked. Choose at least {1:,}.",
    ("int", "<"): "The {} can be {:,} at most.",
    ("int", ">"): "The {} must be at least {:,}.",
}


def page_for(command: str, pages: Collection[Page]) -> tuple[str, str] | None:
    """The page that does what a command does, and the words for a link to it."""
    for page in pages:
        for words, label in page.commands.items():
            if re.fullmatch(f"memoryguard (?:{words})", command):
                return page.name, label
    return None


def worded(error: MemoryGuardError, form: Fields, catalog: Catalog, pages: Collection[Page]) -> str:
    if error.code in ("revision_conflict", "memory_retired"):
        subject = form["id"] if form["id"].startswith("m_") else "it"
        outcome = "saved" if form["body"] else "done"
        return f"Nothing was {outcome}: {subject} was changed after you opened this page. Look at it again."
    for known in (_BY_CODE, *(page.errors for page in pages)):
        if error.code in known:
            return known[error.code]
    if rejected := _REJECTED.fullmatch(str(error)):
        return _rejection(rejected["problem"], rejected["place"] or "")
    operations = catalog.operations
    names = {*operations, *(name for each in operations.values() for name in each.run.__annotations__)}
    cause, *advice = re.split(r"(?<=\.) (?=[A-Z`])", re.sub(r" \(--[a-z -]+\)", "", str(error)))
    if error.code == "invalid_argument" and _for_programs(cause, names, pages):
        return "That address or form is incomplete. Start again from the menu."
    return " ".join([cause, *(each for each in advice if not _for_programs(each, names, pages))])


def _for_programs(sentence: str, names: Container[str], pages: Collection[Page]) -> bool:
    """Whether it names a flag, an operation or an argument, which a page has no use for."""
    commands = re.findall(r"`(memoryguard [^`]*)`", sentence)
    linked = all(page_for(command, pages) for command in commands)
    if sentence.startswith('Use "') or (sentence.startswith("See ") and not linked):
        return True
    # Not what is part of a path, or of a command that has no page.
    words = re.findall(r"(?<![\w/\\.-])[\w-]+(?![\w/\\]|\.\w)", re.sub(r"`[^`]*`", "", sentence))
    return any(word.startswith("--") or ("_" in word and word in names) for word in words)


def _rejection(problem: str, place: str) -> str:
    """What the catalog found wrong with an argument."""
    name = re.sub(r"_(?:id|ref)$|^\w+_(?=ids$)", "", "".join(re.findall(r"[a-z_]+", place)[-1:]))
    label = _LABELS.get(name, name.replace("_", " ")) or "text"
    if limit := _BOUND.match(problem):
        sentence = _BOUNDS.get((limit["type"], limit["side"]))
        if sentence:
            return sentence.format(label, int(limit["bound"]))
    return f"That {label} cannot be used. Check it, and try again."
