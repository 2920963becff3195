"""The `status` command."""

import sys
from collections.abc import Iterator

from ..memory.context import Context
from ..storage.tables import Row
from ..text.times import local
from .output import command, show

_STATES = {
    "operational": "Working",
    "observed": "Observing",
    "redirected": "Ready",
    "needs_action": "Needs you",
    "not_installed": "Not set up",
    "unsupported": "Tools only",
}


@command("status")
def status(context: Context) -> None:
    """Show the hosts, what waits for you, and what memory did this week."""
    report = context.call("status_report")
    hosts = [host for host in report["hosts"] if host["state"] != "absent"]
    lines = [
        "Hosts",
        *(_hosts(hosts) if hosts else ["  None was found. Install one, then run `memoryguard setup`."]),
    ]
    if held := report["held"]:
        waiting = [each for each in report["waiting"].values() if each["count"]]
        lines += ["\nWaiting for you", *(_counts(waiting) or ["  Nothing."])]
        lines += ["\nThis week", *_counts(list(report["week"].values()))]
        lines.append(
            f"\nMemories in all projects: {held['memories']:,}. Rules among them: {held['rules']:,}."
        )
    show(report, *lines, *(f"\nProblem: {each}" for each in report["problems"]))
    sys.exit(0 if all(host["healthy"] for host in hosts) and not report["problems"] else 1)


def _hosts(hosts: list[Row]) -> Iterator[str]:
    width = max(len(host["title"]) for host in hosts)
    for host in hosts:
        state = _STATES.get(host["state"], host["state"].capitalize())
        heard = f"Last heard from {local(host['last_event'])}." if host["last_event"] else ""
        step = "Run `memoryguard setup`." if host["state"] == "not_installed" else host["action"] or heard
        yield f"  {host['title']:{width}}  {state}. {' '.join(filter(None, [step, host['native_step']]))}"


def _counts(tallies: list[Row]) -> list[str]:
    width = max((len(each["label"]) for each in tallies), default=0)
    return [
        f"  {each['label']:{width}} {each['count']:>6,}"
        + f"   memoryguard {each['command']}" * bool(each["command"] and each["count"])
        for each in tallies
    ]


COMMANDS = [status]
