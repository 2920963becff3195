"""Sync's operations. All are the user's alone."""

import contextlib
import os
import shutil
from collections.abc import Iterator

from memoryguard_hooks import Context, MemoryGuardError, operation
from memoryguard_hooks.memory import records
from memoryguard_hooks.memory.linked import Projects
from memoryguard_hooks.storage.tables import Row
from memoryguard_hooks.transfer.remotes import address

from . import places

_NEVER = "Quarantined text, conversations, the vault, grants and authorized folders never leave."


@operation("sync", changes=True, operator=True)
def sync_setup(context: Context, *, url: str, keep_local: tuple[str, ...] = (), preview: bool = False) -> Row:
    """Sync this machine through a private git remote. A preview says what would leave, and what is there."""
    from memoryguard_hooks.system.remote import Remote

    from . import rounds, state

    url = address(context, url)
    with places.alone(context.home):
        old = state.load(context.db)
        projects = Projects(context)
        named = (each for name in keep_local for each in projects.ids(projects.require(name)))
        kept = list(dict.fromkeys([*old.kept_local, *named]))
        remote = Remote(url, places.clone(context.home))
        remote.discard()
        try:
            rounds.check_is_ours(files := remote.files(remote.fetch()))
        finally:
            remote.discard()
        new = state.State(url, kept)
        plan = _plan(context, new.local_projects(context))
        plan |= {"url": url, "there": sum(path.startswith(state.FOLDER) for path in files)}
        if preview:
            return plan
        with context.db.transaction():
            if url != old.url:
                context.db.run("DELETE FROM copies WHERE place = ?", (state.PLACE,))
            elif not old.error:
                new.pushes, new.sending = old.pushes, old.sending
            new.save(context.db)
        places.switch_on(context.home, url)
        return plan | rounds.sync(context)


@operation("sync", changes=True, operator=True)
def sync_now(context: Context, *, forget_history: bool = False) -> Row:
    """Take in what other machines changed, and send what this one did. It can also drop git's history."""
    from . import rounds

    with _switched_on(context):
        return rounds.sync(context, forget_history=forget_history)


@operation("sync", operator=True)
def sync_status(context: Context) -> Row:
    """Say when this machine last synced, what fails, and which projects stay local."""
    from . import state

    known, on = state.load(context.db), places.is_on(context.home)
    unsent = """SELECT count(*) FROM memories LEFT JOIN copies ON copies.memory_id = memories.memory_id
        AND place = ? WHERE stale IS NOT 0"""
    return {
        "on": on,
        "url": known.url or None,
        "synced_at": known.synced_at or None,
        "failing_since": known.failing_since or None,
        "error": known.error or None,
        "last_session_id": known.last_session or None,
        "waiting": context.db.value(unsent, (state.PLACE,)) if on else 0,
        "machines": len(known.pushes),
        "problems": [{"file": state.FOLDER + name, "reason": why} for name, why in known.problems.items()],
        "withheld": [{"memory_id": own, "reason": why} for own, why in known.withheld.items()],
        **_plan(context, known.local_projects(context)),
    }


@operation("sync", changes=True, operator=True)
def sync_keep_local(context: Context, *, project: str, local: bool = True) -> Row:
    """Keep a project's memories out of sync, in both directions, or let them in again."""
    from . import state

    projects = Projects(context)
    own = projects.require(project)
    with places.alone(context.home):
        known = state.load(context.db)
        known.kept_local = [each for each in known.kept_local if projects.now(each) != own]
        known.kept_local += projects.ids(own) * local  # Those linked to it too, in case that is undone.
        known.save(context.db)
        for each in projects.ids(own):
            state.note_heir(context.db, each, local=False)
    sent = """SELECT count(*) FROM memories JOIN copies USING (memory_id)
        WHERE project_ref = ? AND place = ? AND version NOT NULL"""
    return projects.describe(own) | {
        "local": local,
        "already_there": context.db.value(sent, (own, state.PLACE)),
    }


@operation("sync", changes=True, operator=True)
def sync_off(context: Context) -> Row:
    """Stop syncing. Every memory stays here, and the remote stays as it is."""
    from . import state

    with places.alone(context.home):
        with contextlib.suppress(FileNotFoundError):
            os.remove(places.path(context.home, "machine"))
        shutil.rmtree(places.clone(context.home), ignore_errors=True)
        with context.db.transaction():
            context.db.run("DELETE FROM copies WHERE place = ?", (state.PLACE,))
            state.State(kept_local=state.load(context.db).kept_local).save(context.db)
    return {"on": False}


@contextlib.contextmanager
def _switched_on(context: Context) -> Iterator[None]:
    with places.alone(context.home):
        if not places.is_on(context.home):
            raise MemoryGuardError("sync_off", "Sync is not set up here. Run `memoryguard sync setup URL`.")
        yield


def _plan(context: Context, kept_local: set[str]) -> Row:
    """How many memories in use each project has, and whether they travel."""
    from memoryguard_hooks.transfer.portable import Porter

    porter = Porter(context)
    counts = context.db.run(
        f"""SELECT place.project_ref, name, count(memory_id) AS memories,
            count(*) FILTER (WHERE injection_policy = 'always') AS rules
        FROM (SELECT project_ref, name FROM projects UNION ALL SELECT NULL, 'Every project') AS place
        LEFT JOIN memories ON memories.project_ref IS place.project_ref AND status IN {records.OPEN}
        GROUP BY 1 ORDER BY place.project_ref NOT NULL, name"""
    )

    def stays(project: str | None) -> str | None:
        if project in kept_local:
            return "it is kept local"
        if not project or porter.names(project):
            return None
        in_git = "SELECT 1 FROM aliases WHERE project_ref = ? AND alias GLOB 'git:*'"
        return (
            "it has no remote or first commit of its own"
            if context.db.value(in_git, (project,))
            else "it has no git"
        )

    listed = [dict(row) | {"stays": stays(row["project_ref"])} for row in counts]
    return {
        "projects": [each for each in listed if each["memories"] or each["project_ref"] in kept_local],
        "never": _NEVER,
    }
