"""Help pages that can be scanned: commands under headings, each with a whole summary."""

import inspect
import re

import click

# Any command that is not named here, such as another package's, is listed last.
_SECTIONS = {
    "Set up": "provider doctor hooks demo config plugins completion",
    "Memories and rules": "memory rule log undo conflicts quarantine gui desktop",
    "Sharing": "project groups export import semantic",
    "Code, documents and conversations": "source codegraph knowledge watch history usage",
    "Audit": "audit explain open scan",
    "Secrets and other clients": "vault unattended portal journal mcp mcp-status",
    "Upkeep": "storage upgrade task invoke",
}


class Root(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        left = {name: each for name, each in self.commands.items() if not each.hidden}
        width = max(map(len, left))
        for title, names in (*_SECTIONS.items(), ("From other plugins", " ".join(sorted(left)))):
            listed = [name for name in names.split() if name in left]
            if rows := [(name.ljust(width), left.pop(name).get_short_help_str()) for name in listed]:
                with formatter.section(title):
                    formatter.write_dl(rows)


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
