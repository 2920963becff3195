"""The hooks a plugin may implement. An implementation takes only the arguments it needs."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypeAlias

from .marks import hookspec

if TYPE_CHECKING:
    import click

    from ..hosts.events import Event
    from ..hosts.provider import Provider
    from ..system.settings import Setting
    from .findings import Finding
    from .resources import BackupPart, Offer, StoreFile, Tally, Watch

    # Classes of higher layers, which plugins import from `memoryguard_hooks`.
    Context: TypeAlias = Any
    Operation: TypeAlias = Any
    Searchable: TypeAlias = Any
    ShellCommand: TypeAlias = Any

# mypy: disable-error-code="empty-body"


@hookspec
def memoryguard_providers() -> list[Provider]:
    """Return the hosts that this plugin supports."""


@hookspec
def memoryguard_operations() -> list[Operation]:
    """Return operations for the catalog, which serves them by MCP and `memoryguard invoke`."""


@hookspec
def memoryguard_commands() -> list[click.Command]:
    """Return commands to add to `memoryguard`."""


@hookspec
def memoryguard_shell_commands() -> list[ShellCommand]:
    """Say which of the plugin's commands are safe in an agent's shell. All the others are denied there."""


@hookspec
def memoryguard_settings() -> list[Setting]:
    """Return settings for `memoryguard config`."""


@hookspec
def memoryguard_screen(text: str) -> list[Finding]:
    """Return the parts of `text` that must not be stored. If this fails, the write is refused."""


@hookspec
def memoryguard_guard(context: Context, event: Event) -> str | None:
    """Return a reason to deny a file write, patch or shell command. If this fails, the call is denied."""


@hookspec
def memoryguard_on_connect(context: Context) -> None:
    """Take note that a host has started the MCP server. Be quick: Codex waits only a second for it."""


@hookspec
def memoryguard_on_start(context: Context, event: Event) -> str | None:
    """Return text for a new context: a session, a subagent, or either after compaction."""


@hookspec
def memoryguard_on_prompt(context: Context, event: Event, room: int) -> str | None:
    """Return text to go with what a person typed. All plugins' texts share `room`; the rest are left out."""


@hookspec
def memoryguard_on_edit(context: Context, event: Event, paths: list[str]) -> str | None:
    """Return text to follow a successful file write or patch. `paths` are the files that it named."""


@hookspec
def memoryguard_on_stop(context: Context, event: Event) -> None:
    """Do something at the end of a turn."""


@hookspec
def memoryguard_on_switch(context: Context) -> None:
    """Take note that the user has just changed a setting or an agent's group. A failure is only logged."""


@hookspec
def memoryguard_on_change(context: Context, operation: str) -> None:
    """Take note that a change to memories has been committed. Be quick: its writer is waiting."""


@hookspec
def memoryguard_on_split(context: Context, source: str, target: str) -> None:
    """Carry over what the user chose for the project `source`: a checkout is leaving it for `target`.

    It can happen unasked, so what was private must stay private. A failure is only logged.
    """


@hookspec
def memoryguard_keep_up(context: Context) -> None:
    """Follow the team's folder, where a checkout has or had one. Every event and call waits for this."""


@hookspec
def memoryguard_similar(context: Context, text: str, entries: Searchable) -> dict[int, float] | None:
    """Return the numbers of the `entries` that are close to `text` in meaning, each with a strength.

    Strengths run from 0 (no closer than chance) to 1, and add to the scores of matching words in
    searches of memories and the library. An empty `text` asks only to catch up with changed entries.
    If this fails, recall goes by words alone.
    """


@hookspec
def memoryguard_stale(context: Context, records: list[dict[str, Any]]) -> dict[str, str] | None:
    """Return, by memory id, why some of the `records` being recalled may be out of date."""


@hookspec
def memoryguard_bootstrap(context: Context, task: str) -> dict[str, Any] | None:
    """Return more fields for the result of `context_bootstrap`."""


@hookspec
def memoryguard_on_source_removed(context: Context) -> None:
    """Delete what the plugin derived from folders that are no longer authorized."""


@hookspec
def memoryguard_on_purge(context: Context, memory_id: str, texts: list[str]) -> None:
    """Erase what the plugin derived from a memory being purged. If this fails, so does the purge.

    `texts` are all the wordings that it has had, a quarantined original included.
    """


@hookspec
def memoryguard_repair_notes(context: Context) -> list[str]:
    """Return sentences that the user should read once hosts are set up, such as what is on by default."""


@hookspec
def memoryguard_setup(context: Context) -> list[Offer]:
    """Return what `setup` could take in. Looking must change nothing, and nor must a second setup."""


@hookspec
def memoryguard_uninstall(context: Context, apply: bool) -> str | None:
    """Say what `uninstall` ends outside the data directory. With `apply`, end it, and say how that went."""


@hookspec
def memoryguard_status(context: Context, since: str) -> list[Tally]:
    """Return counts for `status`, over all projects: what waits, and what was done after the time `since`."""


@hookspec
def memoryguard_watches(context: Context) -> list[Watch]:
    """Return the folders that `memoryguard watch` should follow."""


@hookspec
def memoryguard_store_files(context: Context) -> list[StoreFile]:
    """Return the plugin's SQLite files, for `storage` and `upgrade`."""


@hookspec
def memoryguard_backup_parts(context: Context) -> list[BackupPart]:
    """Return what the plugin cannot rebuild, for `backup`, `restore` and the daily copies."""


@hookspec
def memoryguard_sweep(context: Context, apply: bool) -> dict[str, int] | None:
    """Count, by a readable name, what `storage sweep` may remove. With `apply`, remove it too."""


@hookspec
def memoryguard_hint(context: Context, topic: str) -> str | None:
    """Return a sentence for a message on set_up, source_added, nothing_to_watch, purged or restored."""


@hookspec
def memoryguard_project_tasks() -> list[str]:
    """Name the operations whose background tasks a project's agents may see. The others are the user's."""


@hookspec
def memoryguard_hookspecs() -> list[object]:
    """Return classes or modules whose `@hookspec` functions are hooks that this plugin will call."""
