"""The lessons' part in restoring a backup."""

import json

from memoryguard_hooks import Restoring
from memoryguard_hooks.storage import tables

from .store import Source, Store


def prepare(restoring: Restoring) -> None:
    with Store(restoring.backup) as theirs:
        theirs.erase(sorted(restoring.erased), "")


def merge(restoring: Restoring) -> dict[str, int]:
    """A lesson that is known here in any of its wordings stays as it is: saved, dismissed or waiting."""
    added = 0
    with Store(restoring.here) as ours, Store(restoring.backup) as theirs, ours.db.transaction():
        for lesson in theirs.db.run("SELECT * FROM lessons ORDER BY rowid"):
            place = Source(lesson["share_group_id"], lesson["project_ref"], "", "")
            known = any(ours.match(place, frozenset(each)) for each in json.loads(lesson["gists"]))
            if not known and tables.add_new(ours.db, "lessons", lesson):
                added += 1
                for saying in theirs.sayings(lesson["lesson_id"]):
                    tables.add_new(ours.db, "sayings", saying)
    return {"lessons": added}
