"""What every command shares: its context, `--json`, and printing that keeps stored text as text."""

import copy
import functools
import shutil
import sys
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, zip_longest
from typing import Any

import click
from rich.cells import cell_len, set_cell_size

from ..app import App
from ..memory import checkouts
from ..memory.context import OPERATOR, Caller, Context
from ..operations.catalog import encode, success
from ..storage.database import require_sqlite
from ..system.home import data_directory

# A memory must not be able to move the cursor or retitle the terminal.
_CONTROLS = {code: "\ufffd" for code in (*range(32), *range(127, 160)) if chr(code) not in "\n\t"} | {13: ""}
_GAP, _NARROWEST = 2, 10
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
        if not any("--yes" in each.opts for each in made.params):  # A script need not know which ask.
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
    if wants_json():  # It would not be shown.
        return ""
    grid = [[printable(str(cell)).expandtabs() for cell in row] for row in chain([headings], rows)]
    widths = [
        max(cell_len(line) for row in grid for line in row[at].split("\n")) for at in range(len(headings) - 1)
    ]
    room = shutil.get_terminal_size().columns - sum(widths) - _GAP * len(widths) if sys.stdout.isatty() else 0
    lines = []
    for *cells, last in grid:
        columns = (*(cell.split("\n") for cell in cells), _wrapped(last, room))
        for *starts, end in zip_longest(*columns, fillvalue=""):
            padded = (set_cell_size(text, width + _GAP) for text, width in zip(starts, widths, strict=True))
            lines.append(f"{''.join(padded)}{end}".rstrip())
    return "\n".join(lines) if len(grid) > 1 else empty


def _wrapped(text: str, room: int) -> list[str]:
    """With next to no room, the terminal's own wrapping reads better."""
    lines = text.split("\n")
    if room < _NARROWEST or max(map(cell_len, lines)) <= room:
        return lines
    from rich.console import Console  # It is slow to import.
    from rich.text import Text

    return [line.plain for line in Text(text).wrap(Console(), room, overflow="fold")]


def undo_hint(result: dict[str, Any]) -> str:
    return f"To undo: memoryguard undo {result['decision_id']}" if result["decision_id"] else ""
