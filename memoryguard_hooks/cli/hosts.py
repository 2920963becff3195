"""Commands that install into hosts and check on them."""

import contextlib
import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path

import click

from ..app import App
from ..memory import bindings
from ..memory.context import Context
from ..operations.catalog import encode, failure
from ..operations.settings import known_settings
from ..storage.tables import Row
from ..system.errors import MemoryGuardError
from ..system.settings import DISABLED, MODE
from .output import command, operator_app, printable, show, table, wants_json
from .storage import groups_in_words


def _complete_provider(_: click.Context, __: click.Parameter, start: str) -> list[str]:
    return [name for name in ("all", *operator_app().plugins.providers()) if name.startswith(start)]


_FILES_SHOWN = 12
_UNSERVED = ("absent", "broken")
dry_run_option = click.option("--dry-run", is_flag=True, help="Show the changes without making them.")
provider_option = click.option(
    "--provider",
    "names",
    multiple=True,
    default=["all"],
    help="A provider, or all.",
    shell_complete=_complete_provider,
)
names_argument = click.argument(
    "names", metavar="NAME...|all", nargs=-1, required=True, shell_complete=_complete_provider
)


def edit_hosts(
    context: Context, operation: str, names: tuple[str, ...], dry_run: bool, **options: bool
) -> None:
    results = context.call(operation, providers=names, dry_run=dry_run, **options)
    failed = [result for result in results if "code" in result]
    if failed and wants_json():
        error = MemoryGuardError(failed[0]["code"], " ".join(result["action"] for result in failed))
        click.echo(encode({**failure(error), "data": results}))
    else:
        installing = operation == "provider_install"
        advise = installing and not dry_run
        show(results, *(line for result in results for line in _edit_report(result, dry_run, installing)))
        if advise and all(result["state"] == "absent" for result in results) and not wants_json():
            click.echo("No host was found. Install one first, or name it: memoryguard provider repair NAME")
        elif advise and not wants_json() and any(result["state"] not in _UNSERVED for result in results):
            show(None, *context.plugins.collect("memoryguard_repair_notes", str, context=context))
        elif not dry_run and not wants_json() and any(result["changes"] for result in results):
            show(
                None,
                f"Restart any open session. Your memories stay in {context.home}.",
                "To have them all as plain notes: memoryguard export notes.md --all",
            )
    sys.exit(1 if failed else 0)


def _edit_report(result: Row, dry_run: bool, installing: bool) -> list[str]:
    if "code" in result:
        return [f"{result['title']}: failed, and its files were left as they were. {result['action']}"]
    lines = [f"{result['title']}: {_outcome(result, dry_run, installing)}"]
    for change in result["changes"][: None if dry_run else _FILES_SHOWN]:
        done = "changed" if os.path.lexists(change["path"]) else "deleted"
        lines.append(f"  {'would change' if dry_run else done} {change['path']}")
        lines.append(change.get("diff", ""))
    if not dry_run and (more := len(result["changes"]) - _FILES_SHOWN) > 0:
        lines.append(f"  and {more:,} more files")
    lines += [f"  Note: {note}" for note in result["notes"]]
    return [*lines, f"  Next: {result['action']}" if installing and not dry_run and result["action"] else ""]


def _outcome(result: Row, dry_run: bool, installing: bool) -> str:
    if result["changes"]:
        return ("would be " if dry_run else "") + ("set up" if installing else "removed")
    if result["state"] == "absent":
        return "not found on this machine"
    return "nothing to change" if installing else "nothing to remove"


def _states(context: Context, names: tuple[str, ...]) -> list[Row]:
    states: list[Row] = context.call("provider_list", providers=names)
    rows = [(state["provider"], state["state"], state["action"] or "") for state in states]
    limits = [
        f"{each['title']}: {limit}"
        for each in states
        if each["state"] not in ("absent", "not_installed")
        for limit in (f"Can rules' checks stop its calls? {each['checks']}", *each["limits"])
    ]
    show(
        states, table(("Provider", "State", "Next step"), rows, "No provider plugin is switched on."), *limits
    )
    return states


@command("repair", sets_up=True)
@names_argument
@dry_run_option
@click.option(
    "--take-over",
    is_flag=True,
    help="Import the host's native memories and switch them off; replace agent-memguard's entry and hooks.",
)
def repair(context: Context, names: tuple[str, ...], dry_run: bool, take_over: bool) -> None:
    """Set hosts up, or mend them: the MCP entry, the redirect rules and the hooks.

    NAME is one from `provider list`, such as claude or codex. `all` means every host on this machine.
    """
    edit_hosts(context, "provider_install", names, dry_run, take_over=take_over)


@command("remove")
@names_argument
@dry_run_option
def remove(context: Context, names: tuple[str, ...], dry_run: bool) -> None:
    """Take MemoryGuard out of hosts' files, and give back their own memory. Memories are kept."""
    edit_hosts(context, "provider_remove", names, dry_run)


@command("connect", sets_up=True)
@click.argument("name")
def connect(context: Context, name: str) -> None:
    """Bind a host and write its launcher, without touching its files. Our plugin in the host runs this."""
    from ..install import connecting

    if not (provider := context.plugins.provider(name)) or not provider.listing():
        raise MemoryGuardError(
            "invalid_argument", f"Our plugin serves no host {name!r}. Run `memoryguard setup`."
        )
    with Context(App(connecting.home_for(context, provider)), context.caller) as there:
        connecting.connect(there, provider)
    show({"provider": name, "data_directory": there.home}, f"{provider.title}'s plugin uses {there.home}.")


@command("list")
def list_providers(context: Context) -> None:
    """List the providers and their states."""
    _states(context, ("all",))


@command("new")
@click.argument("name")
def new_provider(context: Context, name: str) -> None:
    """Write memoryguard-NAME here: an installable package, with tests, for another host."""
    from ..install import skeleton

    files = skeleton.create(context.plugins, name, Path.cwd())
    folder = files[0].parent
    show(
        {"name": name, "path": str(folder), "files": [str(path) for path in files]},
        *(f"wrote {path.relative_to(folder.parent)}" for path in files),
        f'Next: cd {folder.name} && pip install --editable ".[test]" && pytest',
    )


@command("status")
@provider_option
def status(context: Context, names: tuple[str, ...]) -> None:
    """Show each host's state and its next step."""
    sys.exit(0 if all(state["healthy"] for state in _states(context, names)) else 1)


def _alias(name: str, operation: str, target: str) -> click.Command:
    def run(context: Context, names: tuple[str, ...], dry_run: bool) -> None:
        edit_hosts(context, operation, names, dry_run)

    run.__doc__ = f"The same as `provider {target}`."
    return command(name, sets_up=target == "repair")(provider_option(dry_run_option(run)))


@command("mode")
@click.argument("mode", required=False, type=click.Choice(MODE.choices))
def set_mode(context: Context, mode: str | None) -> None:
    """Show or set the hook mode: enforce, observe (never denies) or paused (does nothing)."""
    settings = context.settings
    if settings.error and not mode:
        raise settings.error
    if mode:
        if settings.unreadable:  # This command is the user's way out, so nothing may stand in its way.
            with contextlib.suppress(OSError):
                click.echo(printable(_set_aside(context)), err=wants_json())
        context.configure(MODE, mode)
    show({"mode": settings[MODE]}, settings.mode_in_words())


def _set_aside(context: Context) -> str:
    """Give up an unreadable settings file, and say what that switches back on."""
    kept, saved = context.settings.set_aside(), context.settings.names()
    lost = [setting for setting in known_settings(context) if setting.name not in saved]
    on = [setting.name for setting in lost if setting.default is True] + ["every plugin"] * (DISABLED in lost)
    return (
        f"The settings file could not be read, and is kept as {kept}. Every setting is back at its default"
        + (f", but for those whose lines could be read: {', '.join(sorted(saved))}." if saved else ".")
        + (f"\nOn, even if you had switched it off: {', '.join(on)}." if on else "")
        + " See `memoryguard config get`."
    )


def _findings(data: object, findings: list[Row], empty: str) -> None:
    rows = [(finding["level"], finding["check"], finding["message"]) for finding in findings]
    show(data, table(("Result", "Check", "Detail"), rows, empty))
    sys.exit(0 if findings and all(finding["level"] != "error" for finding in findings) else 1)


@command("doctor")
@click.option(
    "--restore",
    is_flag=True,
    help="First replace a damaged or lost store with its latest sound backup, or merge in what it lacks.",
)
def doctor(context: Context, restore: bool) -> None:
    """Check that everything works, and say how to mend what does not.

    It checks the store and the plugins, runs the installed hooks, and shakes hands with the MCP server.
    """
    restored = context.call("storage_restore") if restore else None
    report = context.call("diagnostics_snapshot")
    if restored:
        report["findings"][:0] = [
            {"check": "restore", "level": "ok", "message": message} for message in _restoration(restored)
        ]
        report["restored"] = restored
    _findings(report, report["findings"], "")


def _restoration(restored: Row) -> Iterator[str]:
    for each in restored["merged"]:
        counts = ", ".join(f"{outcome}: {count}" for outcome, count in each["counts"].items())
        undo = f" To undo: memoryguard undo --session {each['session_id']}" if each["session_id"] else ""
        yield (
            f"Merged in the backup that is now {each['backup']['path']} ({counts or 'nothing new'}). "
            f"Its bindings and sources were left out.{undo}"
        )
    for each in restored["other_files"]:
        aside = f" The damaged file is kept as {each['damaged_file']}." if each["damaged_file"] else ""
        yield f"Put {each['backup']} in the place of {each['path']}.{aside}"
    if restored["backup"] and not restored["merged"]:
        backup, kept = restored["backup"], restored["damaged_file"]
        message = f"Went back to {backup['path']}. It has no change after {backup['last_change']}."
        yield message + (f" The file that it replaced is kept as {kept}." if kept else "")
        yield groups_in_words(restored["groups"])


@command("mcp-status")
@provider_option
def mcp_status(context: Context, names: tuple[str, ...]) -> None:
    """Shake hands with each host's installed MCP entry."""
    findings = context.call("mcp_status", providers=names)
    _findings(findings, findings, "No host has an MCP entry. Run `memoryguard setup`.")


@click.group("mcp")
def mcp() -> None:
    """Connect another MCP client. With no arguments, serve MCP on stdio."""


@command("config")
@click.argument("name")
@click.option("--group", help="The group to join; by default the shared one.")
def mcp_config(context: Context, name: str, group: str | None) -> None:
    """Bind another MCP client as NAME, and print the entry for its configuration."""
    from ..hosts.setup import SERVER, server_entry

    if group is None and bindings.cut_off(context.db, name):
        click.echo(f"{name} stays cut off. `memoryguard groups bind {name}` lets it back in.", err=True)
    else:
        context.call("binding_create", agent_instance_id=name, share_group_id=group)
    entry = {"mcpServers": {SERVER: server_entry(context.home, name)}}
    show(entry, json.dumps(entry, indent=2))


mcp.add_command(mcp_config)
_ALIASES = [
    _alias("install", "provider_install", "repair"),
    _alias("repair", "provider_install", "repair"),
    _alias("uninstall", "provider_remove", "remove"),
]
COMMANDS = [
    click.Group(
        "provider",
        [repair, remove, connect, list_providers, new_provider],
        help="Set up, mend or remove hosts, such as Claude Code and Codex.",
    ),
    click.Group("hooks", [status, set_mode, *_ALIASES], help="See the hooks' state, and change their mode."),
    doctor,
    mcp_status,
    mcp,
]
