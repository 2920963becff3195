"""Sync's part in restoring a backup: what is kept local, there or here, stays so."""

import os

from memoryguard_hooks import Restoring
from memoryguard_hooks.memory import naming
from memoryguard_hooks.storage.database import STORE_FILE
from memoryguard_hooks.system.errors import tolerated
from memoryguard_hooks.system.home import size

from . import places, state


def prepare(restoring: Restoring) -> None:
    """The backup may take this store's place, and be older than the wish to keep a project here."""
    here, backup = restoring.here, restoring.backup
    if not size(os.path.join(here.home, STORE_FILE)):
        return
    with tolerated("store_corrupt", "store_missing"):
        ours, theirs = naming.of_all(here.db), naming.of_all(backup.db)
        for own in state.load(here.db).local_projects(here):
            there = own if own in theirs else naming.match(ours.get(own, []), theirs)
            state.note_heir(backup.db, there or own, local=True)


def merge(restoring: Restoring) -> dict[str, int]:
    here, backup = restoring.here, restoring.backup
    theirs = {restoring.project_ids.get(each, each) for each in state.load(backup.db).local_projects(backup)}
    if not theirs:
        return {}
    with places.alone(here.home, here.patience):
        ours = state.load(here.db)
        added = sorted(theirs - ours.local_projects(here))
        ours.kept_local += added
        ours.save(here.db)
    return {"projects kept local": len(added)}
