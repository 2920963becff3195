"""What every command shares: its context, `--json`, and printing that keeps stored text as text."""

import copy
import functools
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import click

from ..app import App
from ..memory import checkouts
from ..memory.context import OPERATOR, Caller, Context
from ..operations.catalog import encode, success
from ..storage.database import require_sqlite
from ..system.home import data_directory

# A memory must not be able to move the cursor or retitle the terminal.
_CONTROLS = {code: "\ufffd" for code in (*range(32), *range(127, 160)) if chr(code) not in "\n\t"} | {13: ""}
# Without -h, which click would find in any text that starts with a dash and holds an h.
_FREE_TEXT = {"ignore_unknown_options": True, "help_option_names": ["--help"]}


def _remember_json(click_context: click.Context, _: click.Parameter, wanted: bool) -> None:
    if wanted:
        click_context.meta["json"] = True


json_option = click.option(
    "--json", is_flag=True, expose_value=False, callback=_remember_json, help="Print a JSON envelope."
)


@functools.cache
def operator_app() -> App:
    """One scan for plugins, and one reading of the settings, serve to find the command and to run it."""
    return App(data_directory(), rescan=True)


def _operator_context() -> Context:
    app, caller = operator_app(), Caller(OPERATOR, "cli", operator=True)
    return Context(app, caller, checkouts.workspace(checkouts.here()), settings=app.settings)


def _prepare_the_machine() -> None:
    from ..maintenance import moving

    require_sqlite()
    if news := moving.out_of_app_data(data_directory()):
        click.echo(printable(news), err=True)
        operator_app.cache_clear()


def command(
    name: str, *, free_text: bool = False, sets_up: bool = False
) -> Callable[[Callable[..., None]], click.Command]:
    """Make a command of a function whose first argument is the operator's `Context`.

    With `free_text`, an argument may start with a dash, as in `memory search --no-verify`. One that `sets_up`
    hosts first makes sure of SQLite and of the data directory's place.
    """

    def decorate(function: Callable[..., None]) -> click.Command:
        @functools.wraps(function)
        def run(**arguments: Any) -> None:
            if sets_up and not arguments.get("dry_run"):
                _prepare_the_machine()
            with _operator_context() as context:
                function(context, **arguments)
                if context.settings.error:
                    click.echo(printable(f"Warning: {context.settings.error}"), err=True)

        made = click.command(name, context_settings=_FREE_TEXT if free_text else None)(run)
        # A script need not know which commands ask. Among loose words, though, `--yes` is one of them.
        if not any("--yes" in each.opts or (free_text and each.nargs < 0) for each in made.params):
            made.params.append(click.Option(["--yes"], is_flag=True, hidden=True, expose_value=False))
        return json_option(made)

    return decorate


def alias(name: str, target: click.Command, *, summary: str = "") -> click.Command:
    """The same command under another name. Without a `summary` of its own, `--help` does not list it."""
    twin = copy.copy(target)
    twin.name, twin.hidden, twin.help = name, not summary, summary or target.help
    twin.short_help = None
    return twin


def wants_json() -> bool:
    return "json" in click.get_current_context().meta


def show(data: object, *lines: str) -> None:
    """Print `data` for `--json`, or else the lines."""
    if wants_json():
        click.echo(encode(success(data)))
    else:
        for line in filter(None, lines):
            click.echo(printable(line))


def printable(text: str) -> str:
    return text.translate(_CONTROLS)


def table(headings: Sequence[str], rows: Iterable[Sequence[object]], empty: str) -> str:
    """Columns that stay whole, but for the last, which wraps in a terminal."""
    if wants_json():  # It would not be shown, and rich is slow to import.
        return ""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    grid = Table(box=None, pad_edge=False)
    for heading in headings:
        grid.add_column(heading, no_wrap=heading != headings[-1], overflow="fold")
    for row in rows:
        grid.add_row(*(Text(printable(str(cell))) for cell in row))
    console = Console(color_system=None, width=None if sys.stdout.isatty() else 100_000)
    with console.capture() as captured:
        console.print(grid)
    return "\n".join(line.rstrip() for line in captured.get().splitlines()) if grid.row_count else empty


def undo_hint(result: dict[str, Any]) -> str:
    return f"To undo: memoryguard undo {result['decision_id']}" if result["decision_id"] else ""
