"""An archive of past conversations: evidence, kept apart from memory.

Every prompt hook imports this module, so all else is imported only when there is something to keep.
"""

from __future__ import annotations

from memoryguard_hooks import Setting, hookimpl, hookspec
from memoryguard_hooks.system.hints import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import click

    from memoryguard_hooks import (
        BackupPart,
        Context,
        Event,
        Offer,
        Operation,
        Provider,
        ShellCommand,
        Step,
        StoreFile,
        Tally,
        Turn,
    )

    from .archive import Archive

ARCHIVE = Setting(
    "history.archive", True, "Archive prompts and replies, with secrets masked, for agents to search."
)
BY_PROJECT = Setting(
    "history.archive_by_project", {}, "The same, for single projects by their ids.", item=True
)
RETENTION = Setting("history.retention_days", 0, "How many days to keep archived turns; 0 keeps them all.")


class Specs:
    @hookspec
    def memoryguard_is_archived(self, context: Context, session_id: str) -> bool | None:
        """Return whether what is said now in this conversation is kept. "" stands for a new one."""

    @hookspec
    def memoryguard_on_erase(self, context: Context, session_ids: list[str], before: str) -> list[str] | None:
        """Erase what the plugin kept of these conversations, or of their turns from `before` that time.

        Return the files in which the text may still be.
        """


@hookimpl
def memoryguard_hookspecs() -> list[object]:
    return [Specs]


def _archive(context: Context) -> Archive:
    from .archive import Archive

    return Archive(context)


@hookimpl
def memoryguard_on_prompt(context: Context, event: Event) -> None:
    provider = context.plugins.provider(context.caller.provider)
    if provider and not context.probe and (text := provider.said(event)):
        with _archive(context) as archive:
            archive.hear(provider, event, text)


@hookimpl
def memoryguard_on_stop(context: Context, event: Event) -> None:
    if context.probe or not (provider := context.plugins.provider(context.caller.provider)):
        return
    with _archive(context) as archive:
        if text := provider.said(event):
            archive.hear(provider, event, text)
        archive.after_stop(provider, event)
        archive.expire_soon()


@hookimpl
def memoryguard_on_switch(context: Context) -> None:
    with _archive(context) as archive:
        archive.note_switch()


@hookimpl
def memoryguard_on_split(context: Context, source: str, target: str) -> None:
    from memoryguard_hooks.memory.linked import Projects

    switches = context.settings[BY_PROJECT]
    if not next((switches[each] for each in Projects(context).ids(source) if each in switches), True):
        context.call("history_switch", on=False, project=target)


@hookimpl
def memoryguard_on_purge(context: Context, memory_id: str, texts: list[str]) -> None:
    from . import erasing

    with _archive(context) as archive:
        if not context.probe:  # A backup that is being restored has no running conversation.
            erasing.close_running_turns(archive, memory_id)
            archive.catch_up()
        if archive.exists:
            erasing.purge(archive, texts)


@hookimpl
def memoryguard_repair_notes(context: Context) -> list[str]:
    if not context.settings[ARCHIVE]:
        return []
    return [
        "Archiving is on: your prompts and the agents' replies are kept on this machine, with secrets "
        "masked, for agents in the same project to search. `memoryguard history off` stops both (add "
        "`--project .` for one project); `memoryguard config set history.retention_days 90` limits it."
    ]


@hookimpl
def memoryguard_setup(context: Context) -> list[Offer]:
    from .offering import offer

    return [offer(context)]


@hookimpl
def memoryguard_status(context: Context, since: str) -> list[Tally]:
    from .offering import tally

    return tally(context, since)


@hookimpl
def memoryguard_backup_parts(context: Context) -> list[BackupPart]:
    from memoryguard_hooks import BackupPart

    from .restoring import merge, prepare

    return [BackupPart("history", memoryguard_store_files(context), merge, prepare)]


@hookimpl
def memoryguard_store_files(context: Context) -> list[StoreFile]:
    from memoryguard_hooks import StoreFile

    from .archive import INDEXES, Archive

    return [StoreFile(Archive(context).path, Archive.migrations, indexes=INDEXES)]


@hookimpl
def memoryguard_sweep(context: Context, apply: bool) -> dict[str, int] | None:
    from . import erasing

    with _archive(context) as archive:
        return erasing.sweep(archive, apply) if archive.exists else None


@hookimpl
def memoryguard_operations() -> list[Operation]:
    from memoryguard_hooks.operations import declared_in

    from . import browsing, keeping

    return declared_in(browsing, keeping)


@hookimpl
def memoryguard_commands() -> list[click.Command]:
    from memoryguard_hooks import help_section

    from .commands import history

    return help_section("Code, documents and conversations", history)


@hookimpl
def memoryguard_shell_commands() -> list[ShellCommand]:
    from memoryguard_hooks import ShellCommand

    # None is safe in an agent's shell: a command reads as the user does, in every group and unscreened.
    return [ShellCommand("history", tool="history_search")]


@hookimpl
def memoryguard_settings() -> list[Setting]:
    return [ARCHIVE, BY_PROJECT, RETENTION]


@hookimpl
def memoryguard_is_archived(context: Context, session_id: str) -> bool:
    from .store import HistoryFile

    with HistoryFile(context) as file:
        return file.takes(session_id)


@hookimpl(optionalhook=True)
def memoryguard_past_prompts(context: Context, project: str) -> list[dict[str, str]]:
    from .reading import opened

    if not _archive(context).exists:  # Asking must not make one.
        return []
    with opened(context, project) as reader:
        return reader.prompts()


@hookimpl(optionalhook=True)
def memoryguard_pages() -> list[Any]:
    from .pages import PAGES

    return PAGES


@hookimpl(optionalhook=True)
def memoryguard_conversation_links(context: Context, session_id: str) -> list[dict[str, str]]:
    from .pages import links

    return links(context, session_id)


@hookimpl(optionalhook=True)
def memoryguard_readable(
    context: Context, provider: Provider, notes: dict[str, Any], found: list[Turn | Step]
) -> list[Turn | Step]:
    from .vetting import readable

    with _archive(context) as archive:
        return readable(archive, provider, notes, found)


@hookimpl(optionalhook=True)
def memoryguard_on_handoff(context: Context, provider: Provider, path: str, folder: str) -> None:
    # A conversation that was cut off fired no stop. Once it is shown, it must be there to read or delete.
    with _archive(context) as archive, archive.db.impatient():
        if not archive.was_declined(path):
            archive.follow(provider, [path], folder)


@hookimpl
def memoryguard_hint(context: Context, topic: str) -> str | None:
    if topic != "purged":
        return None
    place = "The history archive, where a turn paraphrases it"
    if "history" not in context.plugins.disabled:
        return f"{place} or is imported later (`memoryguard history search`)."
    with _archive(context) as archive:  # What it archived before it was switched off is still there.
        return f"{place}." if archive.exists and archive.db.value("SELECT 1 FROM turns LIMIT 1") else None
