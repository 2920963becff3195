"""What history offers to `setup`, and its line in `status`."""

from collections import Counter
from functools import partial

from memoryguard_hooks import Context, Offer, Taken, Tally
from memoryguard_hooks.cli.tasks import run_in_turn
from memoryguard_hooks.lifecycle.following import problem_lines
from memoryguard_hooks.storage.tables import timestamp
from memoryguard_hooks.system.home import size

from . import ARCHIVE, BY_PROJECT
from .archive import Archive

_TITLE = "Past conversations"


def offer(context: Context) -> Offer:
    if not (context.settings[ARCHIVE] or any(context.settings[BY_PROJECT].values())):
        return Offer(_TITLE, "left out, since archiving is off")
    with Archive(context) as archive:
        new = [(provider, path) for provider, path in archive.files(None) if archive.is_behind(path)]
    if not new:
        return Offer(_TITLE, "nothing new")
    by_host = Counter(provider.title for provider, _ in new)
    found = ", ".join(f"{count:,} of {title}" for title, count in by_host.items())
    megabytes = max(size(*(path for _, path in new)) / 1e6, 0.1)
    question = "Archive past conversations on this machine, with secrets masked, for agents to search?"
    return Offer(
        _TITLE,
        f"{found} ({megabytes:,.1f} MB)",
        question,
        partial(_take, context),
        decline=partial(_decline, context),
    )


def _decline(context: Context) -> None:
    with Archive(context) as archive:
        archive.db.run("INSERT INTO refusals VALUES (?)", (timestamp(),))


def _take(context: Context) -> Taken:
    done = run_in_turn(context, "history_import", {}, "history")
    return Taken(f"Turns archived: {done['added']:,}.", problem_lines(done), done["why_skipped"])


def tally(context: Context, since: str) -> list[Tally]:
    with Archive(context) as archive:
        if not archive.exists:
            return []
        query = "SELECT count(*) FROM sessions WHERE status = 'active' AND turns AND ended_at >= ?"
        number = archive.db.value(query, (since,))
    return [Tally("week", "archived", number, "Conversations archived", "history list --project all")]
