"""The core's storage checks, as rules."""

from collections.abc import Iterator
from functools import partial

from . import Hit, Rule
from .survey import Survey

_RESTORE = (
    "For memory.db, `memoryguard doctor --restore` keeps the file and goes back to its latest sound backup. "
    "It mends a plugin's file from its daily copy. Without one, move the file aside with its -wal file."
)
_EXPORT = "Run `memoryguard export FILE` to keep what you have, and compare the file with those in backups/."
_SUMMARIES = {"integrity_check": "It cannot be read whole.", "missing_database": "It is missing or empty."}


def _problems(check: str, survey: Survey) -> Iterator[Hit]:
    for problem in survey.storage["problems"]:
        if problem["check"] == check:
            # A reference check has several messages; the others' can change from run to run.
            key = problem["message"] if check == "dangling_logical_reference" else ""
            summary = _SUMMARIES.get(check, problem["message"])
            for example in problem["examples"] or [problem["message"]]:
                yield Hit(problem["file"], summary, example, key=key, severity="low" * problem["derived"])


RULES = [
    Rule(f"storage.{check}", severity, partial(_problems, check), impact, repair)
    for check, severity, impact, repair in (
        (
            "integrity_check",
            "high",
            "Reads may fail or miss rows, and writes can spread the damage.",
            _RESTORE,
        ),
        ("missing_database", "high", "What it held is out of reach, and hooks may deny edits.", _RESTORE),
        (
            "foreign_key_check",
            "medium",
            "The rows that lost their parent are never shown or cleared.",
            _EXPORT,
        ),
        (
            "dangling_logical_reference",
            "medium",
            "A chain, a search or an undo that needs the missing row gives less than it should.",
            _EXPORT,
        ),
        (
            "schema_drift",
            "medium",
            "Another program or release has changed the file, so queries and the next upgrade may fail.",
            f"Upgrade the package if the file is newer, or else undo the change. If you cannot: {_RESTORE}",
        ),
    )
]
