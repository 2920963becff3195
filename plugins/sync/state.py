"""What this machine knows of its remote. It lies in the memory store, so that it is restored with that."""

import json

import msgspec

from memoryguard_hooks import Context
from memoryguard_hooks.memory.linked import Projects
from memoryguard_hooks.storage.database import Database
from memoryguard_hooks.transfer.changes import ARRIVAL
from memoryguard_hooks.transfer.memory_file import MemoryFile

PLACE = "sync"
OPERATION = ARRIVAL
FOLDER = "memories/"
_HEIR = "sync keeps local "


class State(msgspec.Struct):
    url: str = ""
    kept_local: list[str] = []
    tip: str = ""  # The commit that has been taken in whole.
    # How often each machine had pushed by then. If a count falls, the remote was rewritten.
    pushes: dict[str, int] = {}
    sending: str = ""  # The mark of a push that may or may not have arrived.
    travelling: list[str] = []  # The projects that could, with their names, when memories were last compared.
    synced_at: str = ""
    failing_since: str = ""
    error: str = ""
    last_session: str = ""  # That of the last sync which changed anything here.
    problems: dict[str, str] = {}  # Why each of these files is left alone.
    withheld: dict[str, str] = {}  # Why each of these memories is not sent.

    def save(self, db: Database) -> None:
        with db.transaction():
            db.run("INSERT OR REPLACE INTO places VALUES (?, ?)", (PLACE, msgspec.json.encode(self).decode()))

    def local_projects(self, context: Context) -> set[str]:
        heirs = context.db.run("SELECT state FROM places WHERE instr(place, ?) = 1", (_HEIR,))
        kept = [*self.kept_local, *(json.loads(row[0]) for row in heirs)]
        return set(map(Projects(context).now, kept)) if kept else set()


def note_heir(db: Database, project: str, *, local: bool) -> None:
    """Keep local what split off a local project. A running sync would save `State` over this."""
    with db.transaction():
        db.run("DELETE FROM places WHERE place = ?", (_HEIR + project,))
        if local:
            db.run("INSERT INTO places VALUES (?, ?)", (_HEIR + project, json.dumps(project)))


def load(db: Database) -> State:
    return msgspec.json.decode(
        db.value("SELECT state FROM places WHERE place = ?", (PLACE,)) or "{}", type=State
    )


def common(db: Database, memory_id: str) -> MemoryFile | None:
    """The last version of a memory that both sides had."""
    text = db.value("SELECT file FROM copies WHERE memory_id = ? AND place = ?", (memory_id, PLACE))
    return msgspec.json.decode(text, type=MemoryFile) if text else None


def note_common(db: Database, memory_id: str, name: str, version: str, file: MemoryFile | None) -> None:
    db.run(
        """INSERT INTO copies (memory_id, place, name, version, file) VALUES (?, ?, ?, ?, ?) ON CONFLICT
        DO UPDATE SET name = excluded.name, version = excluded.version, file = excluded.file,
            stale = stale + 1""",
        (memory_id, PLACE, name, version, file and msgspec.json.encode(file).decode()),
    )


def settle_sent(db: Database, *, arrived: bool) -> None:
    done = "version = sent_version, file = sent_file" if arrived else "stale = stale + 1"
    db.run(
        f"""UPDATE copies SET {done}, sent_version = NULL, sent_file = NULL
        WHERE place = ? AND sent_file NOT NULL""",
        (PLACE,),
    )


def kept_out(db: Database, memory_id: str) -> bool:
    """Whether a memory is deleted because its arrival was undone, which is said of this machine alone."""
    history = db.run(
        """SELECT operation, undone_by FROM changes JOIN decisions USING (decision_id) WHERE row_key = ?
        AND json_extract(before, '$.status') IS NOT json_extract(after, '$.status') ORDER BY changes.seq""",
        (memory_id,),
    )
    undone = len(history) > 1 and history[0]["operation"] == OPERATION and history[0]["undone_by"]
    return bool(undone and history[-1]["operation"] == "decision_undo")
