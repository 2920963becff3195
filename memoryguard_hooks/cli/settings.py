"""Commands for settings, plugins, projects and groups."""

import contextlib
import json

import click

from ..memory.bindings import SHARED
from ..memory.context import Context
from ..operations.settings import known_settings
from ..storage.tables import Row
from ..system.errors import MemoryGuardError
from ..system.settings import DISABLED, Setting
from .asking import confirmed, effect_lines, may_ask, preview_option, yes_option
from .output import command, printable, show, table, undo_hint


def _settings(context: Context, name: str | None) -> list[Setting]:
    known = known_settings(context)
    if chosen := [setting for setting in known if name in (None, setting.name)]:
        return chosen
    raise click.UsageError(
        f"There is no setting {name!r}. Use one of: {', '.join(each.name for each in known)}."
    )


def _spelt(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)


@command("get")
@click.argument("name", required=False)
def get_setting(context: Context, name: str | None) -> None:
    """Show one setting, or all of them."""
    chosen = _settings(context, name)
    values = {setting.name: context.settings[setting] for setting in chosen}
    rows = [(setting.name, _spelt(values[setting.name]), setting.help) for setting in chosen]
    show(values, _spelt(values[name]) if name else table(("Setting", "Value", "Meaning"), rows, ""))


@command("set")
@click.argument("name")
@click.argument("text", metavar="VALUE")
def set_setting(context: Context, name: str, text: str) -> None:
    """Change a setting."""
    setting = _settings(context, name)[0]
    value: object = text
    if not isinstance(setting.default, str):
        with contextlib.suppress(ValueError):  # The setting's own check then says what it takes.
            value = json.loads(text)
    context.configure(setting, value)
    show({name: value}, f"{name} is {_spelt(value)}.")


@command("list")
def list_plugins(context: Context) -> None:
    """List the installed plugins."""
    plugins = context.plugins
    states = dict.fromkeys(plugins.failures, "broken") | dict.fromkeys(plugins.disabled, "disabled")
    listed = [
        {
            "name": name,
            "package": plugin["package"],
            "state": states.get(name, "enabled"),
            "hooks": plugin["hooks"],
        }
        for name, plugin in plugins.known.items()
    ]
    rows = [
        (each["name"], each["state"], each["package"], ", ".join(each["hooks"]).replace("memoryguard_", ""))
        for each in listed
    ]
    show(listed, table(("Plugin", "State", "Package", "Hooks"), rows, "No plugins are installed."))


def _switch(verb: str) -> click.Command:
    def run(context: Context, name: str) -> None:
        if name not in (*context.plugins.known, *context.settings[DISABLED]):
            raise MemoryGuardError(
                "invalid_argument", f"There is no plugin {name!r}. See `memoryguard plugins list`."
            )
        others = [each for each in context.settings[DISABLED] if each != name]
        context.configure(DISABLED, [*others, name] if verb == "disable" else others)
        show({"name": name, "state": f"{verb}d"}, f"{name} is {verb}d.")

    run.__doc__ = f"{verb.capitalize()} a plugin."
    return command(verb)(click.argument("name")(run))


@command("list")
def list_projects(context: Context) -> None:
    """List the projects and the names they are known by; * marks this one."""
    listed = context.call("project_list")
    rows = [
        (
            "*" * each["current"],
            each["project_ref"],
            each["name"],
            each["memories"],
            "\n".join(each["aliases"]),
        )
        for each in listed
    ]
    show(listed, table(("", "Id", "Name", "Memories", "Known as"), rows, "No project has any memories yet."))


@command("link")
@click.argument("project")
@preview_option
@yes_option
def link(context: Context, project: str, preview: bool, yes: bool) -> None:
    """Merge this project, with its memories, into PROJECT: an id, a name or a folder."""
    result = confirmed(context, "project_link", yes=yes, preview=preview, project=project)
    ending = [*effect_lines(result), "Preview: nothing was kept."] if preview else [undo_hint(result)]
    show(result, f"{result['reason']} Memories moved: {result['moved']}.", *ending)


@command("split")
@click.option("--with-memories", is_flag=True, help="Take those that were saved in this checkout.")
@click.option("--take", metavar="ID", multiple=True, help="Take this memory too. It can be repeated.")
@preview_option
def split(context: Context, with_memories: bool, take: tuple[str, ...], preview: bool) -> None:
    """Make this checkout a new project. Memories stay with the old one, unless you take them."""
    result = context.call("project_split", with_memories=with_memories, take=list(take), preview=preview)
    show(result, result["reason"], *effect_lines(result), undo_hint(result))


@command("list")
def list_groups(context: Context) -> None:
    """List each agent and its group."""
    bound = context.call("binding_list")
    rows = [
        (each["agent_instance_id"], each["share_group_id"] or f"(unbound, was in {each['former_group']})")
        for each in bound
    ]
    show(bound, table(("Agent", "Group"), rows, "No agent is bound. Run `memoryguard setup`."))


@command("bind")
@click.argument("agent")
@click.argument("group", required=False)
@click.option("--personal", is_flag=True, help="Give it a group of its own.")
@yes_option
@preview_option
def bind(context: Context, agent: str, group: str | None, personal: bool, yes: bool, preview: bool) -> None:
    """Put AGENT in GROUP: by default the shared one, or the one that it was cut off from.

    What it wrote before stays in its old group.
    """
    known = {each["agent_instance_id"]: each for each in context.call("binding_list")}
    if agent not in known:
        raise click.UsageError(
            f"No agent is named {agent!r}. Use one of {[*known]}, or `memoryguard mcp config NAME`."
        )
    if personal:
        group = f"personal-{agent}"
    move = {
        "agent_instance_id": agent,
        "share_group_id": (known[agent]["former_group"] or SHARED) if group is None else group,
        "expected_group": known[agent]["share_group_id"] or "",
    }
    if preview or may_ask(yes):
        rehearsal = context.call("binding_create", **move, new_group=True, preview=True)
        hint = f"Did you mean {rehearsal['similar_group']}?" if rehearsal["similar_group"] else ""
        lines = [f"{agent} would be in {_destination(rehearsal)}.", *effect_lines(rehearsal), hint]
        if preview:
            return show(rehearsal, *lines)
        loses_rules = any(each["rule"] and each["effect"] == "lost" for each in rehearsal["effects"])
        if loses_rules or (rehearsal["new_group"] and not personal):
            click.echo(printable("\n".join(filter(None, lines))), err=True)
            yes = click.confirm(f"Move it to {rehearsal['share_group_id']}?", abort=True, err=True)
    result = context.call("binding_create", **move, new_group=yes or personal)
    return show(result, f"{agent} is in {_destination(result)}.", *effect_lines(result), undo_hint(result))


def _destination(move: Row) -> str:
    return f"the {'new, empty ' * move['new_group']}group {move['share_group_id']}"


@command("unbind")
@click.argument("agent")
@preview_option
def unbind(context: Context, agent: str, preview: bool) -> None:
    """Cut AGENT off from memory and rules. Nothing that it says meanwhile is ever kept."""
    result = context.call("binding_remove", agent_instance_id=agent, preview=preview)
    verb = "would be" if preview else "is"
    show(result, f"{agent} {verb} unbound.", *effect_lines(result), undo_hint(result))


COMMANDS = [
    click.Group("config", [get_setting, set_setting], help="Read and change settings."),
    click.Group(
        "plugins", [list_plugins, _switch("enable"), _switch("disable")], help="Switch plugins on and off."
    ),
    click.Group("project", [list_projects, link, split], help="See and mend which folders are one project."),
    click.Group("groups", [list_groups, bind, unbind], help="Choose which agents share memory."),
]
