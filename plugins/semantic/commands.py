"""`memoryguard semantic`."""

import shutil
from pathlib import Path

import click

from memoryguard_hooks import Context, command, show

from . import DEFAULT_MODEL, FOLDER


@command("enable")
@click.argument("model", default=DEFAULT_MODEL)
def enable(context: Context, model: str) -> None:
    """Build a token table from MODEL, a Hugging Face name or a folder, and use it from now on."""
    from .enabling import switch_on

    pieces, memories = switch_on(context, model)
    show(
        {"enabled": True, "model": model, "pieces": pieces, "memories": memories},
        f"Semantic recall is on, with {pieces:,} word pieces of {model}. Memories embedded: {memories:,}.",
        "If you have a library, `memoryguard knowledge rebuild --all` embeds it now.",
    )


@command("disable")
def disable(context: Context) -> None:
    """Go back to recall by words alone, and delete the table and the vectors."""
    if (folder := Path(context.home, FOLDER)).exists():
        shutil.rmtree(folder)
    show({"enabled": False}, "Semantic recall is off.")


semantic = click.Group("semantic", [enable, disable], help="Recall memories by meaning as well as by words.")
