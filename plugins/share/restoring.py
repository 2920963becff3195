"""The team's part in restoring a backup. A yes is a grant, which may have been taken back since."""

from memoryguard_hooks import Restoring
from memoryguard_hooks.memory import team

from . import following, state


def prepare(restoring: Restoring) -> None:
    db = restoring.backup.db
    for (place,) in db.run("SELECT place FROM places UNION SELECT place FROM copies"):
        if place.startswith(team.PLACES):
            following.forget(restoring.backup, place)
    for (project,) in db.run("SELECT project_ref FROM projects"):
        if state.consent(db, project).answer == "yes":
            state.save_consent(db, project, state.Consent())
