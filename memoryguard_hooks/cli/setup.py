"""`setup` and `uninstall`: the way in, and the way out."""

import sys
from collections.abc import Iterator, Sequence

import click

from ..extension.resources import Offer
from ..memory.context import Context
from ..operations.catalog import encode, failure
from ..operations.status import unenforced
from ..storage.tables import Row
from ..system.errors import MemoryGuardError, explained, notes_of
from .asking import may_ask
from .hosts import dry_run_option, edit_hosts
from .output import alias, command, printable, show, table, wants_json
from .tasks import progress_bar

_FIRST_TRY = "and tell it something that should last, such as `remember: we deploy on Tuesdays`."


@command("setup", sets_up=True)
@click.option("--yes", is_flag=True, help="Ask nothing, and take the safe defaults.")
@click.option("--dry-run", is_flag=True, help="Show what it finds, and change nothing.")
def setup(context: Context, yes: bool, dry_run: bool) -> None:
    """Set up your agents, and take in what they already know.

    It shows what it found, asks, and ends with a real check. Run it again in each project, and after you
    install another host: it does only what is new. `init` is the same.
    """
    from ..install import offers

    found = offers.find(context)
    steps = [_step(offer) for offer in found]
    _say(table(("Found", ""), [(offer.title, offer.found) for offer in found], "") + "\n")
    if dry_run:
        skipped = (line for step in steps for line in _skipped(step))
        return show({"steps": steps}, *skipped, "Nothing was changed.")
    for offer, step in zip(found, steps, strict=True):
        if offer.take and not _wanted(offer, yes):
            step["outcome"] = "declined"
    for offer, step in zip(found, steps, strict=True):
        if step["outcome"] == "waiting":
            _take(context, offer, step)
        elif step["outcome"] == "declined" and offer.decline:
            offer.decline()
        _say(*_report(step))
    return _finish(context, steps)


def _step(offer: Offer) -> Row:
    outcome = "waiting" if offer.take else "unchanged"
    about = {"title": offer.title, "found": offer.found, "outcome": outcome, "summary": ""}
    return about | {"skipped": list(offer.skipped), "notes": []}


def _wanted(offer: Offer, yes: bool) -> bool:
    if may_ask(yes):
        return click.confirm(printable(offer.question), default=offer.default, err=True)
    if not yes:
        raise click.UsageError(
            "Nothing was changed: only a terminal is asked. Add --yes for the safe defaults."
        )
    return offer.default


def _take(context: Context, offer: Offer, step: Row) -> None:
    assert offer.take
    try:
        with progress_bar(context, offer.title):
            taken = offer.take()
        step.update(outcome="done", summary=taken.summary, notes=list(taken.notes))
        step["skipped"] += taken.skipped
    except KeyboardInterrupt:
        _say("Stopped. What is done is kept, and `memoryguard setup` goes on from here.")
        raise
    except Exception as error:  # noqa: BLE001 - the other steps go on
        cause = explained(error, context.home, f"the setup of {offer.title}")
        step.update(outcome="failed", summary=str(cause), code=cause.code, notes=notes_of(error))


def _report(step: Row) -> Iterator[str]:
    said = {"done": step["summary"], "failed": f"Failed. {step['summary']}", "declined": "Left as it is."}
    if step["outcome"] in said:
        yield f"{step['title']}: {said[step['outcome']]}"
    yield from (f"  {note}" for note in step["notes"])
    yield from _skipped(step)


def _skipped(step: Row) -> list[str]:
    return [f"  Skipped: {each}" for each in step["skipped"]]


def _finish(context: Context, steps: list[Row]) -> None:
    """Run what was installed, and end on what only the user can do."""
    done = any(step["outcome"] == "done" for step in steps)
    check = context.call("diagnostics_snapshot")
    hosts = [each for each in check["providers"] if each["state"] not in ("absent", "not_installed")]
    errors = [f"{each['check']}: {each['message']}" for each in check["findings"] if each["level"] == "error"]
    notes: list[str] = []
    if done and hosts:
        notes += context.plugins.collect("memoryguard_repair_notes", str, context=context)
        notes += context.plugins.call("memoryguard_hint", context=context, topic="set_up")
        if not errors and (advice := unenforced(context)).number:
            notes.append(
                f"{advice.label}, and only advise so far: {advice.number:,}. To see what each would stop, "
                f"and choose: `memoryguard {advice.command}`."
            )
    failed = [step for step in steps if step["outcome"] == "failed"]
    yours = _next_steps(hosts, mend=bool(failed or errors))
    result = {"steps": steps, "check": check, "notes": notes, "next_steps": yours}
    _say("" if done or failed else "Nothing was changed.", *(f"\n{note}" for note in notes), " ")
    _say(*([f"Check failed. {error}" for error in errors] or [_checked(hosts, check["findings"])]))
    if wants_json() and (failed or errors):
        causes = " ".join([*(step["summary"] for step in failed), *errors])
        error = MemoryGuardError(failed[0]["code"] if failed else "unhealthy", causes)
        click.echo(encode({**failure(error), "data": result}))
    else:
        show(result, *(f"Your step: {each}" for each in yours))
    sys.exit(1 if failed or errors else 0)


def _checked(hosts: list[Row], findings: Sequence[Row]) -> str:
    passed = {each["check"] for each in findings if each["level"] == "ok"}
    tried = [each["title"] for each in hosts if f"{each['provider']} MCP" in passed]
    also = f", the installed hooks ran and the MCP server answered, for {', '.join(tried)}" * bool(tried)
    return f"Checked: the store is sound{also}."


def _next_steps(hosts: list[Row], *, mend: bool) -> list[str]:
    steps = ["Mend what failed, and run `memoryguard setup` again."] * mend
    for host in hosts:
        own = [host["action"] if host["state"] in ("needs_action", "paused") else "", host["native_step"]]
        steps += [f"{host['title']}: {' '.join(filter(None, own))}"] * any(own)
    if steps:
        return steps
    if not hosts:
        return ["No host is set up. With one installed, such as Claude Code or Codex, run this again."]
    if fresh := [host["title"] for host in hosts if not host["last_event"]]:
        return [f"Start a new session in {' or '.join(fresh)}, {_FIRST_TRY}"]
    return ["None. `memoryguard status` shows what memory is doing."]


def _say(*lines: str) -> None:
    """Print as the work goes on. Under --json the envelope says it all at the end."""
    for line in filter(None, () if wants_json() else lines):
        click.echo(printable(line.rstrip(" ")))


@command("uninstall")
@click.option("--yes", is_flag=True, help="In a terminal, skip the question.")
@dry_run_option
def uninstall(context: Context, yes: bool, dry_run: bool) -> None:
    """Take MemoryGuard out of every host, and give each its own memory back.

    That memory is brought up to date first, as Markdown. Your memories are kept in the data directory too.
    Run this before you remove the package.
    """
    if not dry_run and may_ask(yes):
        planned = [
            each
            for each in context.call("provider_remove", providers=["all"], dry_run=True)
            if each["changes"]
        ]
        lines = [" ".join([f"{each['title']}: our parts are taken out.", *each["notes"]]) for each in planned]
        lines += context.plugins.call("memoryguard_uninstall", context=context, apply=False)
        for line in lines:
            click.echo(printable(line), err=True)
        if lines:
            click.confirm("Go on?", abort=True, err=True)
    _say(*context.plugins.call("memoryguard_uninstall", context=context, apply=not dry_run))
    edit_hosts(context, "provider_remove", ("all",), dry_run)


COMMANDS = [setup, alias("init", setup), uninstall]
