"""`memoryguard handoff`."""

import click

from memoryguard_hooks import Context, command, show


@command("handoff")
@click.argument("session_id", metavar="[SESSION]", required=False)
@click.option("--provider", help="Only this host's work.")
def handoff(context: Context, session_id: str | None, provider: str | None) -> None:
    """Show what was left unfinished in this worktree."""
    result = context.call("handoff_read", session_id=session_id, provider=provider)
    show(result, result["text"])
