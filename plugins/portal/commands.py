"""`memoryguard portal`."""

from collections.abc import Callable
from typing import Any

import click

from memoryguard_hooks import Context, command, show
from memoryguard_hooks.cli.output import table
from memoryguard_hooks.storage.tables import Row
from memoryguard_hooks.text.times import local

from .operations import remote_ending
from .relay.commands import DEVICE_COMMANDS

DEFAULT_PORT = 7341
_NAME = "Client (self-declared)"


def _exposure_options(function: Callable[..., None]) -> Callable[..., None]:
    for option in (
        click.option("--group", help="Whose memories and tasks. By default, the shared group's."),
        click.option("--minutes", type=click.IntRange(1, 480), help="For how long. By default, 60."),
        click.option("--scope", "scopes", multiple=True, help="Repeat for more. By default, knowledge:read."),
    ):
        function = option(function)
    return function


def _expose(context: Context, project: str | None, options: Row) -> tuple[Row, str]:
    done = context.call("portal_expose", project=project, **{k: v for k, v in options.items() if v})
    also = f" Grants of its earlier exposure revoked: {done['revoked']}." if done["revoked"] else ""
    also += f" Clients with a grant at {done['relay']} reach it too." if done["relay"] else ""
    scopes = ", ".join(done["scopes"])
    return done, f"Exposed {done['project']} ({scopes}) until {local(done['expires_at'])}.{also}"


def _relay_line(relay: Row | None) -> str:
    if not relay:
        return ""
    owner = f", for the account {relay['account']}" if relay["account"] else ""
    offer = f"{relay['project']} ({', '.join(relay['scopes'])}) until {local(relay['expires_at'])}"
    return (
        f"Relay {relay['relay']}: {relay['state']}. It is offered {offer}{owner}. {relay['problem']}".strip()
    )


@command("portal")
@click.option("--port", type=click.IntRange(0, 65535), default=DEFAULT_PORT, show_default=True)
@click.option("--expose", "project", metavar="PROJECT", help='Expose a project at once, such as ".".')
@_exposure_options
def serve(context: Context, port: int, project: str | None, **options: Any) -> None:
    """Serve MCP over HTTP on this machine, to the clients that you allow, until Ctrl+C."""
    if not project and any(options.values()):
        raise click.UsageError("--scope, --minutes and --group go with --expose PROJECT.")
    from .server import Portal

    _ = context.db  # Only the user's context can create the store that clients read.
    with Portal(context.home, port) as server:
        nothing = None, "Nothing is exposed yet. In a project's folder, run: memoryguard portal expose"
        exposure, line = _expose(context, project, options) if project else nothing
        show(
            {"url": server.url, "operator_token": server.operator_token, "exposure": exposure},
            f"Address for clients: {server.url}",
            f"Operator token:      {server.operator_token}",
            f"Type the token into the consent page at {server.url.removesuffix('/mcp')}, and nowhere else.",
            line,
            "Ctrl+C stops the portal, and ends every exposure and local grant.",
        )
        server.wait()
    click.echo("The portal has stopped, as its plugin was switched off.", err=True)


@command("expose")
@click.argument("project", required=False)
@_exposure_options
@click.option("--add", is_flag=True, help="Add the scopes to the project's exposure, and keep its grants.")
def expose(context: Context, project: str | None, **options: Any) -> None:
    """Let clients ask for PROJECT: its name, id or folder. By default, the current one."""
    show(*_expose(context, project, options))


@command("unexpose")
@click.argument("project", required=False)
def unexpose(context: Context, project: str | None) -> None:
    """End a project's exposure, and revoke all of its grants."""
    done = context.call("portal_unexpose", project=project)
    show(
        done,
        f"{done['project']} is no longer exposed. Grants revoked: {done['revoked']}.",
        remote_ending(done),
    )


@command("status")
def status(context: Context) -> None:
    """Show the portal's address, what is exposed, and the scopes that can be."""
    found = context.call("portal_status")
    rows = [
        (
            *(each["project"], each["folder"], each["share_group_id"]),
            *(local(each["expires_at"]), " ".join(each["scopes"])),
        )
        for each in found["exposures"]
    ]
    show(
        found,
        f"Running at {found['url']}" if found["url"] else "Not running. `memoryguard portal` starts it.",
        _relay_line(found["relay"]),
        table(("Exposed", "Folder", "Group", "Until", "Scopes"), rows, "Nothing is exposed."),
        "\n" + table(("Scope", "Allows"), [(s["name"], s["description"]) for s in found["scopes"]], ""),
    )


@command("grants")
@click.option("--ended", is_flag=True, help="List those that are over, and why.")
def grants(context: Context, ended: bool) -> None:
    """List the live grants."""
    found = context.call("portal_grants", ended=ended, limit=1000)
    rows = [
        (
            *(each["grant_id"], each["client_name"], each["client_id"] or "-"),
            *(each["project"] or "-", each["folder"] or "-", local(each["used_at"])),
            local(each["ended_at"] or each["expires_at"]),
            each["reason"] or " ".join(each["scopes"]),
        )
        for each in found["items"]
    ]
    last = ("Ended", "Why") if ended else ("Until", "Scopes")
    show(
        found, table(("Grant", _NAME, "Its id", "Project", "Folder", "Last used", *last), rows, "No grants.")
    )


@command("revoke")
@click.argument("grant_id", required=False)
@click.option("--all", "everything", is_flag=True, help="Revoke every grant.")
def revoke(context: Context, grant_id: str | None, everything: bool) -> None:
    """Cut a client off at once."""
    done = context.call("portal_revoke", grant_id=grant_id, all=everything)
    show(done, f"Grants revoked: {done['revoked']}.", remote_ending(done))


@command("clients")
def clients(context: Context) -> None:
    """List the registered clients. Registering allows nothing."""
    found = context.call("portal_status")["clients"]
    rows = [(c["client_id"], c["name"], local(c["expires_at"]), " ".join(c["redirect_uris"])) for c in found]
    show(found, table(("Id", _NAME, "Until", "Redirects"), rows, "No client is registered."))


@command("forget")
@click.argument("client_id")
def forget(context: Context, client_id: str) -> None:
    """Remove a client's registration, and revoke its grants."""
    done = context.call("portal_forget", client_id=client_id)
    show(done, f"Removed the client. Grants revoked: {done['revoked']}.")


@command("check")
def check(context: Context) -> None:
    """Connect to the running portal, list its tools, and revoke the check's own grant."""
    done = context.call("portal_check")
    tools = ", ".join(done["tools"]) or "none, as nothing is exposed"
    show(done, f"{done['url']} works, and refuses a missing or revoked token.", f"Tools: {tools}")


def _serve_unless_asked_otherwise(**options: Any) -> None:
    current = click.get_current_context()
    if not current.invoked_subcommand:
        current.invoke(serve, **options)
    elif any(value for name, value in options.items() if name != "port"):
        raise click.UsageError(f"Put the options after `{current.invoked_subcommand}`.")


portal = click.Group(
    "portal",
    [expose, unexpose, status, grants, revoke, clients, forget, check, *DEVICE_COMMANDS],
    invoke_without_command=True,
    callback=_serve_unless_asked_otherwise,
    params=serve.params,
    help=serve.help,
)
