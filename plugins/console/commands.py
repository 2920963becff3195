"""`memoryguard gui` and `memoryguard desktop`."""

import os
import threading
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

import click

from memoryguard_hooks import Context, MemoryGuardError, command, show
from memoryguard_hooks.system.extras import extra_missing

if TYPE_CHECKING:
    from .server import Server

_FOLDER = click.Path(exists=True, file_okay=False)


def _project_options(function: Callable[..., None]) -> Callable[..., None]:
    workspace = click.option("--workspace", type=_FOLDER, help="A project's folder; the same as PATH.")
    return click.argument("path", required=False, type=_FOLDER)(workspace(function))


def _server(context: Context, path: str | None, workspace: str | None, port: int = 0) -> "Server":
    if path and workspace and not os.path.samefile(path, workspace):
        raise click.UsageError("PATH and --workspace name different folders. Give one of them.")
    from .server import Server

    folder = path or workspace
    return Server(context.home, context.caller, os.path.abspath(folder) if folder else "", port)


@command("gui")
@_project_options
@click.option("--no-open", is_flag=True, help="Only print the address.")
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="By default, any free one.")
def gui(context: Context, path: str | None, workspace: str | None, no_open: bool, port: int) -> None:
    """Open the console in a browser: on every project, or on the one at PATH."""
    import webbrowser

    with _server(context, path, workspace, port) as server:
        server.warm_up()
        show({"url": server.address()}, server.address())
        click.echo("The console is at that address, which is private to you. Ctrl+C stops it.", err=True)
        if not no_open:  # A terminal's browser does not return until it is closed.
            threading.Thread(target=webbrowser.open, args=[server.address(once=True)], daemon=True).start()
        server.wait()


@command("desktop")
@_project_options
def desktop(context: Context, path: str | None, workspace: str | None) -> None:
    """Open the console in a window of its own."""
    import logging

    if not find_spec("webview"):
        raise extra_missing("desktop")
    with _server(context, path, workspace) as server:
        webview = import_module("webview")
        logging.getLogger("pywebview").setLevel(logging.CRITICAL)  # It logs each toolkit that it passes over.
        webview.create_window(
            "MemoryGuard", server.address(), width=1280, height=860, min_size=(380, 480), text_select=True
        )
        try:
            webview.start()
        except webview.WebViewException as error:
            raise MemoryGuardError(
                "extra_missing",
                'No window toolkit was found. Use `memoryguard gui`, or: pip install "pywebview[pyside6]"',
            ) from error
