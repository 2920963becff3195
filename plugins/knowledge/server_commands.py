"""`memoryguard knowledge servers` and `import`."""

import json
from collections import Counter
from typing import Any

import click

from memoryguard_hooks import Context, command, show
from memoryguard_hooks.cli.output import table

scope_option = click.option(
    "--scope", type=click.Choice(["project", "user"]), help="user means every project."
)


@command("servers")
def servers(context: Context) -> None:
    """List the other MCP servers in the hosts' configs."""
    result = context.call("external_mcp_list")
    rows = [(each["name"], each["provider"], each["transport"], each["file"]) for each in result["items"]]
    problems = [f"Not read: {each['file']}: {each['error']}" for each in result["problems"]]
    show(result, table(("Name", "Host", "Transport", "File"), rows, "No other servers."), *problems)


@command("import")
@click.argument("server")
@click.option("--file", help="The config to take it from, where several differ.")
@click.option("--tool", help="The tool that lists its memories.")
@click.option("--arguments", type=json.loads, metavar="JSON", help="That tool's arguments.")
@click.option("--apply", is_flag=True, help="Write them all, rather than preview them.")
@scope_option
def import_server(context: Context, apply: bool, scope: str | None, **arguments: Any) -> None:
    """Start another memory MCP server, and preview or import what it holds."""
    preview = context.call("external_mcp_import", **arguments)
    rows = [(each["candidate_id"], each["body"]) for each in preview["candidates"]]
    left_out = [
        f"Left out: {count} {why}."
        for name, why in (("flagged", "with a secret or an injection"), ("too_long", "too long for a memory"))
        if (count := preview["left_out"][name])
    ]
    if not (apply and rows):
        listing = table(("Id", "Statement"), rows, "It holds nothing to import.")
        hint = "Nothing was written. Add --apply, or choose with `memoryguard knowledge accept ID`."
        show(preview, listing, *left_out, hint if rows else "")
        return
    result = context.call("external_mcp_import", candidate_ids=[row[0] for row in rows], scope=scope)
    counts = Counter(each["mutation_kind"] for each in result["written"])
    summary = ", ".join(f"{count} {kind}" for kind, count in counts.items())
    undo = f"To undo: memoryguard undo --session {result['session_id']}"
    show(result | {"left_out": preview["left_out"]}, f"Imported: {summary}.", *left_out, undo)
