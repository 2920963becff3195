"""The date as far as it can be believed. Retention erases by it, and a computer's clock can be wrong."""

from datetime import date, timedelta

from memoryguard_hooks import Database
from memoryguard_hooks.storage.tables import timestamp

# A longer step, or any step back, is believed only once the clock has kept to it for SETTLING_DAYS.
STEP_DAYS, SETTLING_DAYS = 3, 2


def shifted(day: str, days: int) -> str:
    return str(date.fromisoformat(day) + timedelta(days))


class Clock:
    """`today` is never later than the system's date. `doubted` is the day that it jumped to, if it did."""

    def __init__(self, db: Database) -> None:
        self._db, day = db, timestamp()[:10]
        known = tuple(db.run("SELECT believed, doubted FROM clock")[0])
        believed, doubted = known
        settling = doubted and doubted <= day
        if not believed or believed <= day <= shifted(believed, STEP_DAYS):
            believed, doubted = day, None
        elif not settling:
            doubted = day
        elif day >= shifted(doubted, SETTLING_DAYS):
            believed, doubted = (day, None) if day <= shifted(doubted, STEP_DAYS) else (doubted, day)
        if (believed, doubted) != known:
            with db.impatient(), db.transaction():
                if known[1] and known[0] <= day < known[1]:
                    self._was_ahead(*known)
                db.run("UPDATE clock SET believed = ?, doubted = ?", (believed, doubted))
        self.today: str = min(believed, day)
        self.doubted: str | None = doubted
        self._errors = db.run("SELECT * FROM clock_errors WHERE claimed > ?", (day,))

    def _was_ahead(self, since: str, claimed: str) -> None:
        """Turns from that time take today's date, or they would outstay the retention period."""
        times = {"since": since, "claimed": claimed, "now": timestamp()}
        for statement in (
            "INSERT INTO clock_errors VALUES (:claimed, :since, :now)",
            "UPDATE turns SET at = :now WHERE at >= :claimed",
            """UPDATE sessions SET started_at = min(started_at, :now), ended_at = :now
            WHERE ended_at >= :claimed""",
            "UPDATE transcripts SET changed_at = :now WHERE changed_at >= :claimed",
        ):
            self._db.run(statement, times)

    def span(self, at: str) -> tuple[str, str]:
        """The earliest and the latest that it can really have been when the clock said `at`."""
        errors = [error for error in self._errors if error["claimed"] <= at]
        return (min(e["since"] for e in errors), max(e["until"] for e in errors)) if errors else (at, at)
