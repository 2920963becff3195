"""Sync's part in merging a backup: what was kept local there must not leave from here."""

from memoryguard_hooks import Restoring

from . import places, state


def merge(restoring: Restoring) -> dict[str, int]:
    here = restoring.here
    theirs = {restoring.project_ids.get(each, each) for each in state.load(restoring.backup.db).kept_local}
    if not theirs:
        return {}
    with places.alone(here.home, here.patience):
        ours = state.load(here.db)
        # One that already travels from here was let go since.
        added = sorted(theirs - ours.local_projects(here) - set(ours.travelling))
        ours.kept_local += added
        ours.save(here.db)
    return {"projects kept local": len(added)}
