"""The `rule` commands about checks, and the words in which a rule's checks are shown."""

import shlex
from collections.abc import Callable
from typing import Any

import click

from ..memory import checkouts
from ..memory.context import Context
from ..operations.enforcement import MAX_MINUTES
from ..storage.tables import Row
from .asking import confirmed, may_ask, preview_option, yes_option
from .output import command, show, undo_hint

_OPTIONS = [
    click.option("--command", "commands", multiple=True, metavar="PATTERN", help="Stop it: 'npm install'."),
    click.option("--path", "paths", multiple=True, metavar="GLOB", help="Stop changes to it: dist/."),
    click.option("--added", multiple=True, metavar="TEXT", help="Stop adding it, under any --path."),
    click.option("--except", "passing", multiple=True, metavar="PATTERN|GLOB", help="Let this pass."),
    click.option("--branch", help="Stop the --command only on this branch."),
    click.option("--after", metavar="PATTERN", help="Let the --command pass once this has run."),
    click.option("--confirm", is_flag=True, help="Ask you, instead of denying."),
    click.option("--advice", is_flag=True, help="Stop nothing."),
]
_VERDICTS = {"deny": "Denied", "confirm": "Needs your yes", "allow": "Allowed"}


def check_options(function: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_OPTIONS):
        function = option(function)
    return function


def given_checks(options: dict[str, Any]) -> list[Row] | None:
    """Take what `check_options` gave out of `options`, but for `confirm`. None leaves it to the words."""
    commands, paths, added, passing = (
        options.pop(name) for name in ("commands", "paths", "added", "passing")
    )
    conditions = {name: options.pop(name) for name in ("branch", "after")}
    if any(conditions.values()) and not commands:
        raise click.UsageError("--branch and --after go with --command.")
    checks: list[Row] = [{"command": each, **conditions} for each in commands]
    checks += [{"added": text, "path": path} for text in added for path in paths or [None]]
    checks += [{"path": path} for path in paths if not added]
    advice = options.pop("advice")
    if advice and (checks or options["confirm"]):
        raise click.UsageError("--advice stops nothing, so it goes with no check and no --confirm.")
    if passing and (not checks or (commands and (paths or added))):
        raise click.UsageError("--except goes with either --command, or --path and --added.")
    extras = {"except": list(passing), "action": "confirm" if options["confirm"] else "deny"}
    return [check | extras for check in checks] if checks or advice else None


def check_lines(rule: Row) -> list[str]:
    """What a result with a rule's report says of it."""
    if "stops" not in rule or rule["status"] != "active":
        return []
    waits = "With your yes, it" if rule["enforcement"] == "advice" else "It"
    lines = [
        f"{waits} {each['verb']} {each['what']}. For example: {each['example']}" for each in rule["stops"]
    ]
    enforce = f"memoryguard rule enforce {rule['memory_id']}"
    if not lines:
        flag = rule["flag"] or "--command PATTERN, --path GLOB or --added TEXT" * bool(rule["doubt"])
        lines = [f"It is advice: agents are told it, and no call is stopped. {rule['doubt']}".strip()]
        lines.append(f"To enforce it: {enforce} {flag}".strip())
    elif rule["doubt"]:
        lines.append(f"The rest is advice. {rule['doubt']}")
    return lines


@command("enforce")
@click.argument("memory_ids", metavar="ID...", nargs=-1)
@click.option("--all", "every_rule", is_flag=True, help="Every rule that is advice, unless you made it so.")
@click.option("--from-words", is_flag=True, help="Make its checks afresh, in place of any that it has.")
@check_options
@preview_option
@yes_option
def enforce(
    context: Context, memory_ids: tuple[str, ...], every_rule: bool, preview: bool, yes: bool, **options: Any
) -> None:
    """Have rules stop the calls that break them. It shows the checks first, and waits for your yes.

    They come from each rule's words, unless it has some already or you give them.
    """
    if bool(memory_ids) == every_rule:
        raise click.UsageError("Give either rules' ids, from `memoryguard rule list`, or --all.")
    wanted = {"checks": given_checks(options), "memory_ids": memory_ids or None, **options}
    rehearsal = context.call("rule_enforce", **wanted, preview=True)
    lines = _enforced(rehearsal)
    if not rehearsal["changed"]:
        return show(rehearsal, *lines, rehearsal["reason"])
    if preview or not (yes or may_ask(yes)):
        return show(
            rehearsal, *lines, "Preview: nothing was kept." + " To keep it, add --yes." * (not preview)
        )
    result = confirmed(context, "rule_enforce", yes=yes, preview=False, lines=_enforced, **wanted)
    return show(result, *(lines if yes else []), result["reason"], undo_hint(result))


def _enforced(result: Row) -> list[str]:
    return [
        line
        for rule in result["rules"]
        for line in (f"{rule['memory_id']}: {rule['body']}", *(f"  {each}" for each in check_lines(rule)))
    ]


@command("test", free_text=True)
@click.argument("words", metavar="[COMMAND]", nargs=-1)
@click.option("--path", help="Try an edit of this file instead.")
@click.option("--added", metavar="TEXT", help="The text that the edit adds.")
@click.option("--provider", "--agent", "agent", help="One host or agent; by default all of them.")
@click.option("--role", type=click.Choice(["main", "subagent"]), default="main")
def test(context: Context, words: tuple[str, ...], path: str | None, **options: Any) -> None:
    """Say what would happen if an agent ran COMMAND here. Nothing is run. Put it in quotes."""
    if not (words or path or options["added"]):
        raise click.UsageError("Give a command in quotes, or --path.")
    line = words[0] if len(words) == 1 else shlex.join(words)
    here = checkouts.here()
    inside = context.checkout and checkouts.locate(here) == context.checkout
    result = context.call("rule_test", command=line, path=path, folder=here if inside else None, **options)
    lines = [f"{_VERDICTS[result['verdict']]}." + " It breaks no rule's check." * (not result["rules"])]
    for each in result["rules"]:
        lifted = f" It is lifted until {_clock(each['lifted_until'])}." if each["lifted_until"] else ""
        lines.append(f"{each['memory_id']}: {each['body']}")
        lines.append(f"  It covers {each['what']}, for {', '.join(each['agents'])}.{lifted}")
    idle = f"But the hooks' mode is {result['mode']}, so nothing is stopped now."
    show(result, *lines, idle * (result["mode"] != "enforce" and result["verdict"] != "allow"))


@command("allow")
@click.argument("memory_id", metavar="ID")
@click.option(
    "--minutes", type=click.FloatRange(0, MAX_MINUTES), default=15, help="By default 15; 0 ends it."
)
def allow(context: Context, **wanted: Any) -> None:
    """Let calls that break the rule ID pass for a while. Agents are still told the rule."""
    result = context.call("rule_allow", **wanted)
    if not (until := result["lifted_until"]):
        return show(result, f'"{result["body"]}" stops calls again.')
    ending = f"To end that sooner: memoryguard rule allow {result['memory_id']} --minutes 0"
    return show(result, f'"{result["body"]}" stops no calls until {_clock(until)}.', ending)


def _clock(moment: str) -> str:
    return f"{moment[:16].replace('T', ' ')} UTC"
