"""The `review` command."""

import click

from memoryguard_hooks import Context, MemoryGuardError, command, show
from memoryguard_hooks.cli.asking import may_ask
from memoryguard_hooks.cli.memory import written_lines
from memoryguard_hooks.cli.output import printable, table
from memoryguard_hooks.storage.tables import Row

from .operations import would_stop

_LIMIT = 1000
_KEYS = "[a]ccept, for [e]very project, as a [r]ule, re[w]ord, [d]ismiss, [s]kip, [q]uit: "
_NONE = "No lessons are waiting."


@command("review")
@click.option("--from-history", is_flag=True, help="Look for them in the archived conversations first.")
@click.option("--all", "all_projects", is_flag=True, help="In every project.")
@click.option("--yes", is_flag=True, help="Ask nothing: only list them. None is accepted unseen.")
def review(context: Context, from_history: bool, all_projects: bool, yes: bool) -> None:
    """Go through what you seemed to teach your agents, and keep or dismiss it with one key."""
    searched = context.call("lesson_find", all_projects=all_projects) if from_history else {}
    found = context.call("lesson_list", all_projects=all_projects, limit=_LIMIT)
    opening, lessons = _searched(searched) if searched else "", found["items"]
    if not lessons:
        hint = " To look in past conversations: memoryguard review --from-history" * (not from_history)
        return show(found | searched, opening, _NONE + hint)
    if not may_ask(yes):
        rows = [
            (each["lesson_id"], each["times_said"], each["project"] or "", each["text"]) for each in lessons
        ]
        hint = "To decide on them, run `memoryguard review` in a terminal."
        return show(found | searched, opening, table(("Id", "Said", "Project", "Text"), rows, ""), hint)
    _say(opening)
    for number, lesson in enumerate(lessons, 1):
        times = "once" if lesson["times_said"] == 1 else f"{lesson['times_said']} times"
        place = f" in {lesson['project']}" if lesson["project"] else ""
        _say(f"\n{number} of {len(lessons)}. Said {times}{place}, last on {lesson['last_said'][:10]}:")
        if not _decide(context, lesson):
            break
    left = context.call("lesson_list", all_projects=all_projects, limit=1)["waiting"]
    return _say(f"\n{left} still waiting." if left else f"\n{_NONE}")


def _searched(result: Row) -> str:
    if not result["prompts"]:
        return (
            "The archive has no prompts from here, or archiving is off. "
            "`memoryguard history import` takes in your past conversations."
        )
    return f"Prompts read: {result['prompts']:,}. New lessons: {result['found']:,}."


def _decide(context: Context, lesson: Row) -> bool:
    """Ask until it is settled or skipped. Returns False to quit."""
    text = lesson["text"]
    _show_text(text)
    while (key := _key()) not in "sq":
        try:
            if key == "w":
                text = click.prompt("New words", default=text, show_default=False, err=True).strip() or text
                _show_text(text)
                continue
            if key == "d":
                context.call("lesson_dismiss", lesson_id=lesson["lesson_id"])
                _say("Dismissed.")
                break
            how = {"text": text, "rule": key == "r", "scope": "user" if key == "e" else None}
            result = context.call("lesson_accept", lesson_id=lesson["lesson_id"], **how)
            _say(*written_lines(result))
            if result["status"] != "quarantined":
                break
        except MemoryGuardError as error:  # One refusal need not end the review.
            _say(str(error))
    return key != "q"


def _show_text(text: str) -> None:
    stops = would_stop(text)
    _say(f"  {text}", f"  As a rule, it would stop {' and '.join(stops) or 'no call, and be advice'}.")


def _key() -> str:
    click.echo(_KEYS, nl=False, err=True)
    while (key := click.getchar().strip().lower()) not in [*"aerwdsq"]:
        pass
    click.echo(key, err=True)
    return key


def _say(*lines: str) -> None:
    for line in filter(None, lines):
        click.echo(printable(line), err=True)
