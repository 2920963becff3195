"""Help pages that can be scanned: commands under headings, each with a whole summary."""

import inspect
import re

import click

_SECTIONS = {
    "Every day": "status remember search rule why undo",
    "Set up": "setup uninstall provider doctor hooks source config plugins completion",
    "Memories and rules": "memory log conflicts quarantine",
    "Sharing": "project groups export import",
    "Other clients": "mcp mcp-status",
    "Upkeep": "backup restore storage upgrade watch task invoke",
}
_UNPLACED = "From other plugins"


def help_section(title: str, *commands: click.Command) -> list[click.Command]:
    """The commands, marked to be listed in `--help` under `title`, which may be a new heading."""
    for each in commands:
        vars(each)["help_section"] = title
    return list(commands)


class Root(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        left = {name: each for name, each in self.commands.items() if not each.hidden}
        width = max(map(len, left))
        sections = {
            title: [left.pop(name) for name in names.split() if name in left]
            for title, names in _SECTIONS.items()
        }
        for each in left.values():
            sections.setdefault(getattr(each, "help_section", _UNPLACED), []).append(each)
        for title in sorted(sections, key=lambda title: (title == _UNPLACED, title == "Upkeep")):
            with formatter.section(title):
                formatter.write_dl(
                    [(str(each.name).ljust(width), each.get_short_help_str()) for each in sections[title]]
                )


def prepare(group: click.Group) -> None:
    """Give each command a whole sentence as its summary, which click would cut off, and complete paths."""
    for each in group.commands.values():
        opening = " ".join(inspect.cleandoc(each.help or "").partition("\n\n")[0].split())
        each.short_help = each.short_help or re.split(r"(?<=\.) ", opening)[0]
        for parameter in each.params:
            if parameter.name in ("path", "paths", "file") and parameter.type is click.STRING:
                parameter.type = click.Path(readable=False)  # It checks nothing, but shells complete it.
        if isinstance(each, click.Group):
            prepare(each)
