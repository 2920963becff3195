"""`memoryguard tickets`."""

import click

from memoryguard_hooks import Context, command, show
from memoryguard_hooks.cli.output import table
from memoryguard_hooks.storage.tables import Row


def _said(result: Row, verb: str) -> str:
    first, projects = result["items"][0], ", ".join(each["project"] for each in result["items"])
    return f"{first['allowed_to']} {verb} read the tickets of {projects} through {first['connection']}."


@command("allow")
@click.argument("connection")
@click.argument("projects", nargs=-1, required=True)
@click.option("--file", help="The config to take the server from, where several differ.")
def allow(context: Context, connection: str, projects: tuple[str, ...], file: str | None) -> None:
    """Let this project's agents and clients read some tickets.

    CONNECTION is the name of a GitHub or Backlog MCP server in a host's config. PROJECTS are repositories,
    such as acme/shop, or Backlog keys, such as SHOP. The server is started, to try each.
    """
    result = context.call("tickets_allow", connection=connection, projects=projects, file=file)
    show(result, _said(result, "may"))


@command("list")
def list_allowed(context: Context) -> None:
    """List whose tickets each project may read."""
    result = context.call("tickets_allowed")
    rows = [
        [each[name] for name in ("allowed_to", "connection", "project", "file")] for each in result["items"]
    ]
    empty = "None is allowed. See `memoryguard tickets allow --help`."
    show(result, table(("Project", "Connection", "Tickets of", "Config"), rows, empty))


@command("remove")
@click.argument("connection")
@click.argument("projects", nargs=-1)
@click.option("--project", "project_ref", help="The project that loses them, if not this one.")
def remove(context: Context, connection: str, projects: tuple[str, ...], project_ref: str | None) -> None:
    """Take some of a connection's projects away, or all of them."""
    result = context.call("tickets_remove", connection=connection, projects=projects, project_ref=project_ref)
    show(result, _said(result, "may no longer"))


tickets = click.Group("tickets", [allow, list_allowed, remove], help="Choose which issues may be read.")
