"""Lessons: what the user seems to be teaching, kept as candidates until somebody saves or dismisses them.

Every prompt hook imports this module, so all else is imported only when there is something to notice.
"""

from __future__ import annotations

from memoryguard_hooks import hookimpl, hookspec
from memoryguard_hooks.system.hints import TYPE_CHECKING, Any
from memoryguard_hooks.system.settings import CAPTURE

if TYPE_CHECKING:
    import click

    from memoryguard_hooks import BackupPart, Context, Event, Operation, ShellCommand, StoreFile, Tally

# mypy: disable-error-code="empty-body"


class Specs:
    @hookspec
    def memoryguard_past_prompts(self, context: Context, project: str) -> list[dict[str, str]]:
        """Return what a person typed in a project, or in "all", oldest first.

        Each has `text`, `at`, `session_id`, `provider`, `share_group_id` and `project_ref`.
        """


@hookimpl
def memoryguard_hookspecs() -> list[object]:
    return [Specs]


def objection_scope(context: Context) -> str:
    """Where a stop leaves word for the next prompt, in a host whose transcript shows no interrupt."""
    return f"lessons/objected/{context.caller.conversation}"


@hookimpl
def memoryguard_on_prompt(context: Context, event: Event) -> str | None:
    if event.subagent or context.probe or not context.settings[CAPTURE]:
        return None
    from memoryguard_hooks.lifecycle import requests

    if requests.explicit(event.prompt) or requests.flaw(event.prompt):  # The core has dealt with it.
        return None
    from .noticing import own_sentences, remarks

    if not (found := remarks(sentences := own_sentences(event.prompt))):
        return None
    from .hearing import at_prompt

    return at_prompt(context, event, sentences, found)


@hookimpl
def memoryguard_on_stop(context: Context, event: Event) -> None:
    provider = context.plugins.provider(context.caller.provider)
    if provider and provider.objected(event):
        context.runtime.write(objection_scope(context), {"objected": True}, seconds=3600)
    else:
        context.runtime.take(objection_scope(context))


@hookimpl
def memoryguard_on_purge(context: Context, texts: list[str]) -> None:
    from .closing import purge

    purge(context, texts)


@hookimpl(optionalhook=True)
def memoryguard_on_erase(context: Context, session_ids: list[str], before: str) -> list[str]:
    from .store import Store

    with Store(context) as store:
        return store.erase(session_ids, before) if store.exists else []


@hookimpl
def memoryguard_status(context: Context, since: str) -> list[Tally]:
    from .pointing import tallies

    return tallies(context, since)


@hookimpl
def memoryguard_hint(context: Context, topic: str) -> str | None:
    if topic != "set_up":
        return None
    from .pointing import after_setup

    return after_setup(context)


@hookimpl
def memoryguard_backup_parts(context: Context) -> list[BackupPart]:
    from memoryguard_hooks import BackupPart

    from .restoring import merge, prepare

    return [BackupPart("lessons", memoryguard_store_files(context), merge, prepare)]


@hookimpl
def memoryguard_store_files(context: Context) -> list[StoreFile]:
    from memoryguard_hooks import StoreFile

    from .store import MIGRATIONS, Store

    return [StoreFile(Store(context).path, MIGRATIONS)]


@hookimpl
def memoryguard_operations() -> list[Operation]:
    from memoryguard_hooks.operations import declared_in

    from . import operations

    return declared_in(operations)


@hookimpl
def memoryguard_commands() -> list[click.Command]:
    from memoryguard_hooks import help_section

    from .commands import review

    return help_section("Every day", review)


@hookimpl
def memoryguard_shell_commands() -> list[ShellCommand]:
    from memoryguard_hooks import ShellCommand

    return [ShellCommand("review", tool="lesson_list")]


@hookimpl(optionalhook=True)
def memoryguard_pages() -> list[Any]:
    from .pages import PAGES

    return PAGES
