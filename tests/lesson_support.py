"""What the tests of lessons share."""

from transcript_support import asked, transcript

PNPM, MOCKS = "we use pnpm, not npm", "never mock the database"
FAINT = "use the staging cluster"


def waiting(actor, **filters):
    return [(each["text"], each["times_said"]) for each in actor.lesson_list(**filters)["items"]]


def counts(user):
    """What `status` says: how many wait, and how many were noticed this week."""
    report = user.status_report()
    return report["waiting"]["lessons"]["count"], report["week"]["noticed"]["count"]


def said_before(user, *texts, session="old", **fields):
    """Archive a conversation, and look for lessons in the archive."""
    transcript(session, *(asked(text, **fields) for text in texts))
    user.history_import()
    return user.lesson_find(all_projects=True)
