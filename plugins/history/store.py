"""The history file, and whether it takes a conversation. A prompt that may hold a lesson asks that."""

from functools import cached_property

from memoryguard_hooks import text_index
from memoryguard_hooks.lifecycle.follower_file import FollowerFile

from .switchboard import Switchboard

INDEX = "turn_index"

# Append only: a released migration is never edited.
MIGRATIONS = [
    (
        *FollowerFile.SCHEMA,
        """CREATE TABLE sessions (
            session_id TEXT PRIMARY KEY,  -- the provider's name, a colon and the host's id
            provider TEXT NOT NULL, share_group_id TEXT NOT NULL,
            project_ref TEXT NOT NULL,  -- empty outside a project
            status TEXT NOT NULL DEFAULT 'active',  -- or hidden, or deleted
            continues TEXT,  -- for a fork, the session that holds the turns they share
            turns INTEGER NOT NULL DEFAULT 0, started_at TEXT, ended_at TEXT
        )""",
        """CREATE TABLE turns (
            turn_id INTEGER PRIMARY KEY AUTOINCREMENT,  -- also its number in the text index
            key TEXT NOT NULL UNIQUE, session_id TEXT NOT NULL,
            at TEXT NOT NULL, role TEXT NOT NULL, truncated INTEGER NOT NULL, text TEXT NOT NULL
        )""",
        "CREATE INDEX turns_by_session ON turns (session_id)",
        "CREATE INDEX turns_by_age ON turns (at)",
        # The keys of deleted turns, which a fork's file would otherwise bring back.
        "CREATE TABLE erased (key TEXT PRIMARY KEY) WITHOUT ROWID",
        # So that what was said while archiving was off stays out once it is on again.
        "CREATE TABLE switches (at TEXT NOT NULL, project TEXT NOT NULL, state INTEGER NOT NULL)",
        *text_index.schema(INDEX),
    ),
    (
        # The settings that bear on archiving, as JSON, from each time that they changed.
        "CREATE TABLE past_settings (at TEXT NOT NULL, settings TEXT NOT NULL)",
        # For dating.py.
        "CREATE TABLE censuses (provider TEXT PRIMARY KEY, at TEXT NOT NULL)",
        "CREATE TABLE undated (key TEXT PRIMARY KEY, since TEXT NOT NULL, until TEXT NOT NULL) WITHOUT ROWID",
        # For clock.py. The first has one row.
        "CREATE TABLE clock (believed TEXT, doubted TEXT)",
        """INSERT INTO clock SELECT date(max(at)), NULL
        FROM (SELECT max(at) AS at FROM turns UNION SELECT max(changed_at) FROM transcripts)""",
        "CREATE TABLE clock_errors (claimed TEXT NOT NULL, since TEXT NOT NULL, until TEXT NOT NULL)",
        # The conversations whose turn may have been running when a memory that they knew was purged.
        "CREATE TABLE purges (session_id TEXT PRIMARY KEY, at TEXT NOT NULL)",
        "ALTER TABLE turns ADD COLUMN scripted INTEGER NOT NULL DEFAULT 0",
        # For forks.py.
        # `conversation` is a session's id without any group.
        "CREATE TABLE shared (key TEXT, conversation TEXT, PRIMARY KEY (key, conversation)) WITHOUT ROWID",
        "CREATE INDEX shared_by_conversation ON shared (conversation)",
        # Of the forks so far, only the parent is known. They may have any turn from before their own first.
        """INSERT OR IGNORE INTO shared SELECT key, replace(sessions.session_id, '@' || share_group_id, '')
        FROM sessions JOIN turns ON turns.session_id = continues AND at <= started_at""",
        # Those with no turn of their own left no trace but in their bookmarks, and are read again.
        """UPDATE transcripts SET size = -1, tail = -1 WHERE json_extract(notes, '$.continues') NOT NULL
        AND provider || ':' || json_extract(notes, '$.session') NOT IN (SELECT session_id FROM sessions)""",
        # What was left of these, such as lines that end in CR, may be readable now.
        "UPDATE transcripts SET size = -1 WHERE position < size",
        # When the user declined to have past conversations archived.
        "CREATE TABLE refusals (at TEXT NOT NULL)",
    ),
]


class HistoryFile(FollowerFile):
    file_name = "history.db"
    migrations = MIGRATIONS

    @cached_property
    def switches(self) -> Switchboard:
        return Switchboard(self)

    def takes(self, session_id: str) -> bool:
        """Whether what is said now in this conversation is kept."""
        closed = "SELECT 1 FROM sessions WHERE session_id = ? AND status != 'active'"
        return self.switches.is_on(self.context.workspace) and not (
            self.exists and self.db.value(closed, (session_id,))
        )
