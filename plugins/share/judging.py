"""What each file of the folder comes to, given what the user has agreed to. Nothing is changed here."""

from functools import cache, cached_property
from typing import NamedTuple

from memoryguard_hooks import Context, MemoryGuardError
from memoryguard_hooks.governance import checking, ledger
from memoryguard_hooks.governance.screen import masked
from memoryguard_hooks.memory import expiry, records, rules, team
from memoryguard_hooks.memory.audience import covers
from memoryguard_hooks.storage import tables
from memoryguard_hooks.storage.tables import Row
from memoryguard_hooks.transfer import memory_file
from memoryguard_hooks.transfer.memory_file import MemoryFile
from memoryguard_hooks.transfer.placeless import Placeless

from . import files, giving, mainline, state
from .state import Seen
from .watching import MAX_FILES, answered_for, own_mark

# These are about one file. Any other error is about us, and ends the work.
OF_A_FILE = ("memory_file_invalid", "memory_body_required", "invalid_argument", "mandatory_budget_exceeded")
AWAY = "memoryguard.away"  # A key of `metadata`, on a record that is retired only while no checkout has it.


class Verdict(NamedTuple):
    seen: Seen
    record: Row | None = None  # What the file proposes, screened. For "own", the user's memory.


class Judge:
    def __init__(self, context: Context, root: str) -> None:
        self.context, self.db, self.root, self.project = context, context.db, root, context.project or ""
        self.consent = state.consent(self.db, answered_for(context))
        self.ahead: dict[str, bytes] = {}  # The rules that `read` took from the default branch.
        self.contents: dict[str, bytes | Seen] = {}  # What it gave.
        # A report judges each file again once it is stored, and these are the costly parts.
        self.parse = cache(memory_file.parse)
        self._screened: set[str] = set()

    def read(self, names: list[str]) -> dict[str, bytes | Seen]:
        """Each file's content, or why it has none. Likely rules come first, since they matter most."""
        self.ahead = self._ahead(names)
        found: dict[str, bytes | Seen] = dict(self.ahead)
        for name in sorted(names)[:MAX_FILES]:
            try:
                found[name] = files.read(self.root, name)
            except MemoryGuardError as error:
                found[printed(name)] = self.problem("", error)
        if more := len(names[MAX_FILES:]):
            reason = f"A folder holds {MAX_FILES:,} memories at most. Remove some."
            found[f"({more:,} more)"] = Seen("", "problem", reason=reason)
        self.contents = dict(
            sorted(found.items(), key=lambda pair: isinstance(pair[1], Seen) or b"\nrule:" not in pair[1])
        )
        return self.contents

    def _ahead(self, names: list[str]) -> dict[str, bytes]:
        in_git = self.context.checkout and self.context.checkout.git_directory
        found = mainline.rules_ahead(self.root) if in_git and self.consent.answer == "yes" else {}
        return {name: found[name] for name in sorted(found.keys() - set(names))}

    def readable(self, name: str) -> MemoryFile | None:
        return giving.readable(self.root, name, self.parse)

    def id_of(self, name: str, content: bytes | Seen) -> str:
        return "" if isinstance(content, Seen) else files.record_id(self.project, name, content)

    def judge(self, name: str, content: bytes | Seen) -> Verdict:
        if isinstance(content, Seen):
            return Verdict(content)
        own = self.id_of(name, content)
        try:
            return self._judge(name, own, content)
        except MemoryGuardError as error:
            return Verdict(self.problem(own, error))

    def problem(self, own: str, error: MemoryGuardError) -> Seen:
        if error.code not in OF_A_FILE:
            raise error
        return Seen(own, "problem", reason=masked(self.context.plugins, str(error)))

    def mark(self, digest: int) -> str:
        return own_mark(self.db, f"[{digest}]")

    def _judge(self, name: str, own: str, content: bytes) -> Verdict:
        if {own, memory_file.id_of(name)} & self._purged:
            return Verdict(Seen(own, "ended", reason="You purged it, and this file may still hold its text."))
        if stored := tables.load(self.db, "memories", own):
            if not team.owns(stored):
                raise memory_file.invalid("It would take the id of a memory of yours", "Rename it")
            record = stored
        elif (file := self.parse(content)).status in records.LIVE:
            record = files.to_record(self.context, self.project, name, own, file)
            if own not in self._screened:
                files.screen(self.context, record)
                self._screened.add(own)
        else:
            return Verdict(Seen(own, "ended", reason=f"Its status is {file.status}."))
        seen = Seen(own, "served", digest := tables.digest(record["body"]), self.mark(digest))
        if twin := self._twin(record):
            seen.state = "own"
            return Verdict(seen, twin)
        if expiry.is_over(record):
            seen.state, seen.reason = "ended", "It has expired."
        elif record["status"] not in records.LIVE and AWAY not in record["metadata"]:
            seen.state, seen.reason = (
                "ended",
                f"You set it aside. To use it: memoryguard memory restore {own}",
            )
        elif not self._is_agreed(record):
            seen.state = "waiting"
        return Verdict(seen, record)

    def _is_agreed(self, record: Row) -> bool:
        is_note = record["injection_policy"] != "always"
        return self.consent.answer == "yes" and (is_note or files.terms(record) in self.consent.rules)

    def _twin(self, record: Row) -> Row | None:
        """A memory of the user's that does all that this would."""
        same = f"digest = ? AND {records.IS_LIVE} AND agent_instance_id != ?"
        for own in tables.select(self.db, "memories", same, (tables.digest(record["body"]), team.TEAM)):
            as_strong = record["injection_policy"] != "always" or (
                rules.in_force(own) and not checking.lacking(self._as_shared(own), record["checks"])
            )
            if (
                as_strong
                and tables.plain(own["body"]) == tables.plain(record["body"])
                and covers(own, record)
            ):
                return own
        return None

    def _as_shared(self, own: Row) -> Row:
        return own | Placeless(self.db, self.project, self.root).fields(own)

    @cached_property
    def _purged(self) -> set[str]:
        return ledger.ever_purged(self.context)


def printed(name: str) -> str:
    return name if name.isprintable() else ascii(name)
