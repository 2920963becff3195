"""The memory file. Everything that must commit together lives in it."""

import os
from contextlib import suppress

from ..system.errors import MemoryGuardError
from . import excerpts, text_index
from .database import STORE_FILE as STORE_FILE
from .database import WAYS_ON, Database, Migration
from .tables import MEMORY_INDEX

# An empty file that outlives the store, and so tells a lost store from one that was never made.
_MARK = "store.created"

# How long an idempotency key replays its first result, which the table `receipts` holds.
REPLAY_DAYS = 30
# Rules and locked records. SQLite uses their index only for a query with these very words.
GUARDED = "(locked OR injection_policy = 'always')"
# Likewise, notes that were last said in a conversation, and when that was. A damaged row must not fail it.
CONVERSATION_DOORS = ("mcp", "prompt", "native_memory")
HEARD = f"""injection_policy = 'relevant' AND json_valid(provenance)
    AND json_extract(provenance, '$[#-1].session_id') != ''
    AND json_extract(provenance, '$[#-1].door') IN {CONVERSATION_DOORS}"""
LAST_SAID = "json_extract(provenance, '$[#-1].at')"
_NEW_FIELDS = """'$.checks', json('[]'), '$.checks_approved', json('false'),
    '$.commands', json('[]'), '$.errors', json('[]'), '$.expires_at', NULL"""
# Append only: a released migration is never edited.
MIGRATIONS: list[Migration] = [
    (
        """CREATE TABLE memories (
            seq INTEGER PRIMARY KEY,  -- the row's number in the text index
            digest INTEGER NOT NULL,  -- finds exact duplicates
            memory_id TEXT NOT NULL UNIQUE,
            body TEXT NOT NULL,
            kind TEXT NOT NULL,
            status TEXT NOT NULL,
            confidence REAL NOT NULL,
            locked INTEGER NOT NULL,
            injection_policy TEXT NOT NULL,
            priority INTEGER NOT NULL,
            revision INTEGER NOT NULL,
            supersedes TEXT NOT NULL,
            superseded_by TEXT,
            provenance TEXT NOT NULL,
            agent_instance_id TEXT NOT NULL,
            share_group_id TEXT NOT NULL,
            project_ref TEXT,
            provider TEXT NOT NULL,
            audience TEXT NOT NULL,
            keywords TEXT NOT NULL,
            paths TEXT NOT NULL,
            metadata TEXT NOT NULL,
            created_at TEXT NOT NULL,
            updated_at TEXT NOT NULL
        )""",
        "CREATE INDEX memories_digest ON memories (digest)",
        "CREATE INDEX memories_in_force ON memories (project_ref)"
        " WHERE injection_policy = 'always' AND status = 'active'",
        *text_index.schema(MEMORY_INDEX),
        """CREATE TABLE links (
            link_id TEXT PRIMARY KEY,
            kind TEXT NOT NULL,  -- 'conflict', or 'pending' for a close call
            memory_id TEXT NOT NULL,  -- the newcomer
            other_id TEXT NOT NULL,
            reason TEXT NOT NULL,
            created_at TEXT NOT NULL
        )""",
        "CREATE INDEX links_memory ON links (memory_id)",
        "CREATE INDEX links_other ON links (other_id)",
        """CREATE TABLE feedback (
            feedback_id TEXT PRIMARY KEY,
            memory_id TEXT NOT NULL,
            outcome TEXT NOT NULL,
            note TEXT NOT NULL,
            agent_instance_id TEXT NOT NULL,
            project_ref TEXT,
            created_at TEXT NOT NULL
        )""",
        """CREATE TABLE decisions (
            seq INTEGER PRIMARY KEY,
            decision_id TEXT NOT NULL UNIQUE,
            operation TEXT NOT NULL,
            outcome TEXT NOT NULL,
            reason TEXT NOT NULL,
            memory_id TEXT,
            agent_instance_id TEXT NOT NULL,
            share_group_id TEXT NOT NULL,
            project_ref TEXT,
            provider TEXT NOT NULL,
            door TEXT NOT NULL,
            session_id TEXT NOT NULL,
            subagent_id TEXT NOT NULL,
            tool_use_id TEXT NOT NULL,
            undone_by TEXT,
            created_at TEXT NOT NULL
        )""",
        "CREATE INDEX decisions_session ON decisions (session_id)",
        """CREATE TABLE changes (
            seq INTEGER PRIMARY KEY,
            decision_id TEXT NOT NULL,
            table_name TEXT NOT NULL,
            row_key TEXT NOT NULL,
            before TEXT,  -- the whole row as JSON; NULL where there was none
            after TEXT,
            UNIQUE (decision_id, table_name, row_key)
        )""",
        "CREATE INDEX changes_row ON changes (row_key)",
        """CREATE TABLE receipts (
            receipt_key TEXT PRIMARY KEY,  -- a digest of the agent and its idempotency key
            request TEXT NOT NULL,
            result TEXT NOT NULL,
            created_at TEXT NOT NULL
        )""",
        "CREATE INDEX receipts_age ON receipts (created_at)",
        "CREATE TABLE projects (project_ref TEXT PRIMARY KEY, name TEXT NOT NULL, created_at TEXT NOT NULL)",
        "CREATE TABLE aliases (alias TEXT PRIMARY KEY, project_ref TEXT NOT NULL, root_commit TEXT)",
        """CREATE TABLE sources (
            source_id TEXT PRIMARY KEY,
            project_ref TEXT NOT NULL,
            path TEXT NOT NULL,
            subfolder TEXT NOT NULL,  -- the same place, from the top of any worktree
            created_at TEXT NOT NULL
        )""",
        """CREATE TABLE bindings (
            agent_instance_id TEXT PRIMARY KEY,
            provider TEXT NOT NULL,
            share_group_id TEXT  -- NULL once unbound
        )""",
    ),
    excerpts.REMOVAL,
    (
        "ALTER TABLE memories ADD COLUMN checks TEXT NOT NULL DEFAULT '[]'",
        "ALTER TABLE memories ADD COLUMN checks_approved INTEGER NOT NULL DEFAULT 0",
        "ALTER TABLE memories ADD COLUMN commands TEXT NOT NULL DEFAULT '[]'",
        "ALTER TABLE memories ADD COLUMN errors TEXT NOT NULL DEFAULT '[]'",
        "ALTER TABLE memories ADD COLUMN expires_at TEXT",
        f"""UPDATE changes
        SET before = json_set(before, {_NEW_FIELDS}), after = json_set(after, {_NEW_FIELDS})
        WHERE table_name = 'memories'""",
        """CREATE INDEX memories_ending ON memories (expires_at)
        WHERE expires_at IS NOT NULL AND status IN ('active', 'conflicted', 'low_confidence')""",
        """CREATE INDEX memories_preferred ON memories (project_ref)
        WHERE kind = 'preference' AND injection_policy = 'relevant'""",
        """CREATE INDEX memories_plain ON memories (project_ref)
        WHERE keywords = '[]' AND injection_policy = 'relevant' AND NOT locked""",
        f"CREATE INDEX memories_heard ON memories (project_ref, {LAST_SAID}) WHERE {HEARD}",
        f"CREATE INDEX memories_guarded ON memories (seq) WHERE {GUARDED}",
        """CREATE TABLE triggers (
            seq INTEGER NOT NULL,  -- the memory's
            cue TEXT NOT NULL DEFAULT '',  -- path, command or error; '' until the memory is indexed
            needle TEXT,
            pattern TEXT,
            shown TEXT
        )""",
        "CREATE INDEX triggers_memory ON triggers (seq)",
        "CREATE INDEX triggers_cue ON triggers (cue, seq, needle)",
        "INSERT INTO triggers (seq) SELECT seq FROM memories",
        """CREATE TRIGGER mark_new AFTER INSERT ON memories
        BEGIN INSERT INTO triggers (seq) VALUES (new.seq); END""",
        """CREATE TRIGGER mark_changed AFTER UPDATE ON memories
        WHEN (old.body, old.paths, old.commands, old.errors, old.keywords, old.kind)
            != (new.body, new.paths, new.commands, new.errors, new.keywords, new.kind)
        BEGIN DELETE FROM triggers WHERE seq = old.seq; INSERT INTO triggers (seq) VALUES (new.seq); END""",
        "CREATE TRIGGER unmark AFTER DELETE ON memories BEGIN DELETE FROM triggers WHERE seq = old.seq; END",
        """CREATE TABLE followed (  -- imported instruction files, as they were last read
            seq INTEGER PRIMARY KEY,
            file TEXT NOT NULL,  -- as its memories' provenance names it
            project_ref TEXT,
            share_group_id TEXT NOT NULL,
            root TEXT NOT NULL,  -- the checkout that holds it, or ''
            session_id TEXT NOT NULL,  -- the import
            stamp TEXT NOT NULL,
            reach TEXT NOT NULL,  -- the globs that its folder and its includers give it
            digests TEXT NOT NULL  -- of its statements
        )""",
        # What another place last had of each memory. Here, it commits and is restored with them.
        """CREATE TABLE copies (
            memory_id TEXT NOT NULL,
            place TEXT NOT NULL,
            name TEXT,  -- of its file there
            version TEXT,  -- that place's mark for the file's content
            file TEXT,  -- the last version that both had, as JSON
            sent_version TEXT,  -- these two are on their way there
            sent_file TEXT,
            stale INTEGER NOT NULL DEFAULT 1,  -- counts changes here since the two were compared
            PRIMARY KEY (memory_id, place)
        )""",
        "CREATE INDEX copies_stale ON copies (place) WHERE stale",
        "CREATE INDEX copies_sent ON copies (place) WHERE sent_file NOT NULL",
        "CREATE TABLE places (place TEXT PRIMARY KEY, state TEXT NOT NULL)",
        *(
            f"""CREATE TRIGGER outdate_{name} AFTER {event}
            BEGIN UPDATE copies SET stale = stale + 1 WHERE memory_id IN ({ids}); END"""
            for name, event, ids in (
                ("added", "INSERT ON memories", "new.memory_id"),
                ("changed", "UPDATE ON memories", "new.memory_id"),
                ("linked", "INSERT ON links", "new.memory_id, new.other_id"),
                ("unlinked", "DELETE ON links", "old.memory_id, old.other_id"),
            )
        ),
        """CREATE TABLE stops (
            seq INTEGER PRIMARY KEY,
            memory_id TEXT NOT NULL,  -- the rule
            revision INTEGER NOT NULL,
            position INTEGER NOT NULL,  -- which of that revision's checks
            outcome TEXT NOT NULL,
            agent_instance_id TEXT NOT NULL,
            project_ref TEXT,
            session_id TEXT NOT NULL,
            subagent_id TEXT NOT NULL,
            tool_use_id TEXT NOT NULL,
            created_at TEXT NOT NULL
        )""",
        "CREATE INDEX stops_rule ON stops (memory_id)",
        """CREATE TABLE checkouts (  -- this machine's repositories, as they were last seen
            alias TEXT PRIMARY KEY,
            stamp TEXT NOT NULL,
            birth INTEGER NOT NULL,
            remote TEXT NOT NULL,
            first_remote TEXT NOT NULL,
            inherited INTEGER NOT NULL  -- 0.1.0 gave it the project of an earlier repository at its path
        )""",
        """CREATE TABLE saved_in (  -- the checkouts in which a memory was said
            memory_id TEXT NOT NULL,
            alias TEXT NOT NULL,
            PRIMARY KEY (memory_id, alias)
        ) WITHOUT ROWID""",
        """CREATE TABLE unscreened (  -- memories that only an earlier release's screen has seen
            memory_id TEXT PRIMARY KEY
        ) WITHOUT ROWID""",
        """INSERT INTO unscreened SELECT memory_id FROM memories EXCEPT
        SELECT memory_id FROM decisions WHERE operation = 'quarantine_release' AND undone_by IS NULL""",
    ),
]


def had_store(home: str) -> bool:
    """Whether a store was ever made here. One that is older than the mark has left other traces."""
    if os.path.exists(os.path.join(home, _MARK)):
        return True
    for folder, ending in (("backups", STORE_FILE), (os.path.join("installs", "receipts"), "")):
        with suppress(OSError):
            if any(name.endswith(ending) for name in os.listdir(os.path.join(home, folder))):
                return True
    return False


def open_store(home: str, *, create: bool, patience: float) -> Database:
    """With `create`, the first store is made. A lost one is never replaced in silence."""
    path, lost = os.path.join(home, STORE_FILE), had_store(home)
    try:
        db = Database(path, MIGRATIONS, patience=patience, create=create and not lost)
    except MemoryGuardError as error:
        if error.code != "store_missing":
            raise
        first = "To make one, run `memoryguard setup`, or `memoryguard mcp config NAME`."
        raise MemoryGuardError(error.code, f"The store {error} {WAYS_ON if lost else first}") from error
    if not os.path.exists(mark := os.path.join(home, _MARK)):
        with suppress(OSError):  # On a read-only disk it can wait.
            os.close(os.open(mark, os.O_CREAT, 0o600))
    db.run("PRAGMA secure_delete = ON")  # Otherwise purged text would linger in freed pages.
    return db
