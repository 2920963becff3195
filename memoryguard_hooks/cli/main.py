"""The command line's root and its one error boundary: exit 0 done, 1 failed or unhealthy, 2 bad usage."""

import json
import sys

import click

from ..memory.context import Context
from ..operations.catalog import encode, failure, success
from ..system import stray_output
from ..system.errors import MemoryGuardError, explained, notes_of
from ..system.home import data_directory
from ..system.streams import print_any_text
from ..system.version import __version__
from . import (
    backup,
    completion,
    delivery,
    governance,
    hosts,
    memory,
    rules,
    settings,
    setup,
    sources,
    status,
    storage,
    tasks,
    transfer,
    watch,
)
from .help import Root, prepare
from .output import command, json_option, operator_app, printable

_MODULES = (
    setup,
    status,
    hosts,
    memory,
    rules,
    delivery,
    governance,
    transfer,
    backup,
    sources,
    watch,
    tasks,
    storage,
    settings,
    completion,
)


@command("invoke")
@click.argument("operation")
@click.argument("arguments", metavar="[JSON]", default="{}")
def invoke(context: Context, operation: str, arguments: str) -> None:
    """Run any operation in the catalog. `invoke capabilities` lists them."""
    try:
        values = json.loads(arguments)
    except (ValueError, RecursionError) as error:
        raise click.UsageError(f"The arguments are not JSON ({error}).") from error
    if not isinstance(values, dict):
        raise click.UsageError("""The arguments must be a JSON object, such as '{"query": "port"}'.""")
    with stray_output.dropped(raw=True):  # The operation may be a plugin's.
        result = context.call(operation, **values)
    click.echo(encode(success(result)))


def build() -> click.Group:
    @click.group(
        "memoryguard",
        cls=Root,
        context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
    )
    @click.version_option(__version__, prog_name="memoryguard")
    @json_option
    def root() -> None:
        """One shared, governed memory for coding agents. Start with `memoryguard setup`."""

    operator_app.cache_clear()  # Each run starts afresh, even in a process that has made one before.
    offered = operator_app().plugins.collect("memoryguard_commands", click.Command)
    core = [each for module in _MODULES for each in module.COMMANDS]
    for each in (*offered, *core, invoke):
        # A plugin can add commands to a group, but replaces none.
        if isinstance(each, click.Group) and isinstance(
            earlier := root.commands.get(str(each.name)), click.Group
        ):
            each.commands = {**earlier.commands, **each.commands}
        root.add_command(each)
    prepare(root)
    return root


def run() -> None:
    print_any_text()
    try:
        sys.exit(build().main(prog_name="memoryguard", standalone_mode=False))
    except click.ClickException as error:
        if "--json" not in sys.argv:
            error.show()
            sys.exit(error.exit_code)
        _fail(MemoryGuardError("invalid_argument", error.format_message()), error.exit_code)
    except (click.Abort, KeyboardInterrupt) as stop:
        _warn(notes_of(stop))
        sys.exit(130)
    except Exception as error:  # noqa: BLE001 - the door
        _warn(notes_of(error))
        _fail(explained(error, data_directory(), "the command line"), 1)


def _warn(lines: list[str]) -> None:
    for line in lines:
        click.echo(printable(line), err=True)


def _fail(error: MemoryGuardError, exit_code: int) -> None:
    if "--json" in sys.argv or sys.argv[1:2] == ["invoke"]:
        click.echo(encode(failure(error)))
    else:
        click.echo(printable(f"Error: {error}"), err=True)
    sys.exit(exit_code)
