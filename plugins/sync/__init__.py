"""One person's memories on all of their machines, through a private git remote."""

from __future__ import annotations

from memoryguard_hooks import Context, Event, Setting, hookimpl
from memoryguard_hooks.system.hints import TYPE_CHECKING, Any

from . import places

if TYPE_CHECKING:
    import click

    from memoryguard_hooks import BackupPart, Operation, Tally

AUTOMATIC = Setting("sync.automatic", True, "Sync after changes and at a session's start.")
# The sync as a host opens also serves its first session, if that starts so soon.
_OPENING_SECONDS = 300


def _ask_if_automatic(context: Context) -> bool:
    if asks := places.is_on(context.home) and context.settings[AUTOMATIC]:
        places.ask_for_sync(context.home)
    return bool(asks)


def _opening_scope(context: Context) -> str:
    return f"sync/opened/{context.caller.agent}"


@hookimpl
def memoryguard_on_change(context: Context, operation: str) -> None:
    if operation != "memory_sync":
        _ask_if_automatic(context)


@hookimpl
def memoryguard_on_connect(context: Context) -> None:
    """Codex starts its session only at the first prompt, which is too late for that prompt."""
    if _ask_if_automatic(context):
        context.runtime.write(_opening_scope(context), {"asked": True}, seconds=_OPENING_SECONDS)


@hookimpl
def memoryguard_on_start(context: Context, event: Event) -> None:
    if event.kind != "session" or context.probe or not places.is_on(context.home):
        return
    from memoryguard_hooks.lifecycle import telling
    from memoryguard_hooks.storage.runtime import DAY
    from memoryguard_hooks.storage.tables import timestamp

    if not context.runtime.take(_opening_scope(context)):
        _ask_if_automatic(context)
    since = context.db.value("SELECT json_extract(state, '$.failing_since') FROM places WHERE place = 'sync'")
    if since and since < timestamp(-DAY):
        telling.warn(
            context,
            f"MemoryGuard has not been able to sync since {since[:10]}. See `memoryguard sync status`.",
        )


@hookimpl
def memoryguard_on_split(context: Context, source: str, target: str) -> None:
    from . import state

    if source in state.load(context.db).local_projects(context):
        state.note_heir(context.db, target, local=True)


@hookimpl
def memoryguard_on_purge(context: Context) -> None:
    """If a sync is running, the one that carries the purge deletes the clone."""
    import shutil

    from memoryguard_hooks.system.errors import tolerated

    if places.is_on(context.home):
        with tolerated("busy"), places.alone(context.home, seconds=0):
            shutil.rmtree(places.clone(context.home), ignore_errors=True)


@hookimpl
def memoryguard_backup_parts() -> list[BackupPart]:
    """No file: its state is in the store, and this machine's name must not reach a second machine."""
    from memoryguard_hooks import BackupPart

    from .restoring import merge, prepare

    return [BackupPart("sync", [], merge, prepare)]


@hookimpl
def memoryguard_hint(context: Context, topic: str) -> str | None:
    if topic == "restored" and not places.is_on(context.home):
        from .state import load

        url = load(context.db).url
        return f"The backup's machine used sync. To join in: memoryguard sync setup {url}" if url else None
    if topic != "purged" or not places.is_on(context.home):
        return None
    from .rounds import HISTORY_NOTE

    return HISTORY_NOTE


@hookimpl
def memoryguard_status(context: Context) -> list[Tally]:
    if not places.is_on(context.home):
        return []
    from memoryguard_hooks import Tally

    from .state import load

    state = load(context.db)
    held = len(state.problems) + len(state.withheld)
    return [
        Tally("waiting", "sync_failing", int(bool(state.error)), "Sync that is failing", "sync status"),
        Tally("waiting", "sync_problems", held, "Files or memories that are not synced", "sync status"),
    ]


@hookimpl
def memoryguard_operations() -> list[Operation]:
    from memoryguard_hooks.operations import declared_in

    from . import operations

    return declared_in(operations)


@hookimpl
def memoryguard_commands() -> list[click.Command]:
    from memoryguard_hooks import help_section

    from .commands import sync

    return help_section("Sharing", sync)


@hookimpl
def memoryguard_settings() -> list[Setting]:
    return [AUTOMATIC]


@hookimpl(optionalhook=True)
def memoryguard_pages() -> list[Any]:
    from .pages import PAGES

    return PAGES
