"""The statutes' file. They are public texts, so every project sees them all."""

import json
import os
from contextlib import closing
from hashlib import sha256

from memoryguard_hooks import Context, Database, MemoryGuardError, Restoring, text_index
from memoryguard_hooks.storage import tables
from memoryguard_hooks.storage.tables import Row

from . import citing

INDEX = "provision_index"  # Its entries are numbered as `provisions` are, and labelled with the law's id.
MIGRATIONS = [
    (
        """CREATE TABLE laws (
            law_id TEXT PRIMARY KEY, title TEXT NOT NULL, law_number TEXT NOT NULL, egov_id TEXT,
            in_force_from TEXT, abbreviations TEXT NOT NULL, provisions INTEGER NOT NULL,
            digest TEXT NOT NULL, added_at TEXT NOT NULL
        )""",
        """CREATE TABLE names (
            name TEXT NOT NULL, law_id TEXT NOT NULL REFERENCES laws,  -- as `citing.law_number` spells it
            PRIMARY KEY (name, law_id)
        ) WITHOUT ROWID""",
        "CREATE INDEX names_by_law ON names (law_id)",
        """CREATE TABLE provisions (
            number INTEGER PRIMARY KEY, law_id TEXT NOT NULL REFERENCES laws,
            part TEXT NOT NULL, span TEXT NOT NULL, name TEXT NOT NULL,  -- what a citation is compared with
            article TEXT NOT NULL, caption TEXT NOT NULL, headings TEXT NOT NULL,
            places TEXT NOT NULL, text TEXT NOT NULL
        )""",
        "CREATE INDEX provisions_by_law ON provisions (law_id, part)",
        *text_index.schema(INDEX),
    )
]
_SHOWN = ("law_id", "title", "law_number", "in_force_from")


def path(context: Context) -> str:
    return os.path.join(context.home, "law.db")


def opened(context: Context, *, create: bool = False) -> closing[Database]:
    if not (create or os.path.exists(path(context))):
        raise MemoryGuardError("law_not_found", "No statute has been added. Run `memoryguard law add PATH`.")
    return closing(Database(path(context), MIGRATIONS, patience=context.patience))


def id_of(law: Row) -> str:
    """The same for every version of a law. The number alone will not do: some old laws share one."""
    return "l_" + _digest(citing.law_number(law["law_number"]), law["title"])


def _digest(*parts: object) -> str:
    return sha256(json.dumps(parts).encode()).hexdigest()[:16]


def shown(law: Row) -> Row:
    return {name: law[name] for name in _SHOWN}


def load(db: Database, law_id: str) -> Row | None:
    return next(map(dict, db.run("SELECT * FROM laws WHERE law_id = ?", (law_id,))), None)


def called(db: Database, name: str) -> list[Row]:
    """The laws that have this id, title, number or abbreviation. A title comes before an abbreviation."""
    query = "SELECT laws.* FROM names JOIN laws USING (law_id) WHERE name = ?"
    laws = list(map(dict, db.run(query, (citing.law_number(name),))))
    return [law for law in laws if citing.plain(law["title"]) == citing.plain(name)] or laws


def find(db: Database, name: str) -> Row:
    laws = called(db, name)
    if len(laws) == 1:
        return laws[0]
    near = laws or db.run("SELECT * FROM laws WHERE instr(title, ?) ORDER BY length(title) LIMIT 5", (name,))
    choices = "; ".join(f"{law['title']}, {law['law_number']} ({law['law_id']})" for law in near)
    if laws:
        raise MemoryGuardError("law_ambiguous", f"Several laws are called that. Give an id: {choices}.")
    advice = f"These come close: {choices}." if choices else "Search for some of its words."
    raise MemoryGuardError("law_not_found", f"No law here has that title, number or id. {advice}")


def save(db: Database, law: Row, provisions: list[Row]) -> Row:
    """Put a law in place of its other version. Says which it did."""
    law_id, digest = id_of(law), _digest(provisions)
    law = law | {"law_id": law_id, "digest": digest, "provisions": len(provisions)}
    with db.transaction():
        before = load(db, law_id)
        if before and before["digest"] == digest and law["in_force_from"] in (None, before["in_force_from"]):
            return shown(before) | {"outcome": "unchanged", "provisions": len(provisions)}
        drop(db, law_id)
        _insert(db, law | {"added_at": tables.timestamp()}, provisions)
    outcome = {"outcome": "replaced", "replaced": before["in_force_from"]} if before else {"outcome": "added"}
    return shown(law) | outcome | {"provisions": len(provisions)}


def _insert(db: Database, law: Row, provisions: list[Row]) -> None:
    law_id = law["law_id"]
    tables.add_new(db, "laws", law)
    names = [law_id, law["title"], law["law_number"], law["egov_id"], *law["abbreviations"].split(",")]
    for name in filter(None, names):
        tables.add_new(db, "names", {"name": citing.law_number(name), "law_id": law_id})
    first = db.value("SELECT coalesce(max(number), 0) + 1 FROM provisions")
    texts = []
    for number, provision in enumerate(provisions, first):
        tables.add_new(db, "provisions", provision | {"number": number, "law_id": law_id})
        texts.append((number, "\n".join([law["title"], provision["headings"], provision["text"]])))
    text_index.add(db, INDEX, texts, law_id)


def drop(db: Database, law_id: str) -> None:
    for (number,) in db.run("DELETE FROM provisions WHERE law_id = ? RETURNING number", (law_id,)):
        text_index.remove(db, INDEX, number)
    for table in ("names", "laws"):
        db.run(f"DELETE FROM {table} WHERE law_id = ?", (law_id,))


def merge(restoring: Restoring) -> dict[str, int]:
    """A backup's laws. One that is here stays in the version that is here."""
    added = 0
    with opened(restoring.here, create=True) as ours, opened(restoring.backup, create=True) as theirs:
        for law in theirs.run("SELECT * FROM laws"):
            with ours.transaction():
                if not load(ours, law["law_id"]):
                    own = "SELECT * FROM provisions WHERE law_id = ? ORDER BY number"
                    _insert(ours, dict(law), list(map(dict, theirs.run(own, (law["law_id"],)))))
                    added += 1
    return {"laws": added}
