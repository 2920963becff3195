"""The user's operations: adding statutes, listing them and removing them."""

import os
import time
from pathlib import Path

from memoryguard_hooks import Context, MemoryGuardError, operation
from memoryguard_hooks.operations.arguments import Limit, Offset, paged
from memoryguard_hooks.storage.tables import Row
from memoryguard_hooks.text.tilde import with_home

from . import store


@operation("law", changes=True, operator=True)
def law_add(context: Context, *, path: str) -> Row:
    """Store the statutes in a file of e-Gov's standard law XML, or in a folder of them."""
    from .statute import read

    given = Path(os.path.abspath(with_home(path)))
    files = [
        each for each in (given.rglob("*.[xX][mM][lL]") if given.is_dir() else [given]) if each.is_file()
    ]
    if not files:
        raise MemoryGuardError("path_not_found", f"There is no XML file at {given}. Check the path.")
    stored: dict[str, Row] = {}
    skipped = []
    with store.opened(context, create=True) as db:
        for done, file in enumerate(sorted(files, key=_precedence)):
            context.progress(done, len(files))
            try:
                law, provisions = read(str(file))
            except (MemoryGuardError, OSError) as error:
                reason = f"{error.strerror}." if isinstance(error, OSError) else str(error)
                skipped.append({"path": str(file), "reason": reason})
                continue
            if taken := stored.get(store.id_of(law)):
                skipped.append({"path": str(file), "reason": f"This law was taken from {taken['path']}."})
            else:
                stored[store.id_of(law)] = store.save(db, law, provisions) | {"path": str(file)}
    if not stored:
        raise MemoryGuardError("law_invalid", "{path}: {reason}".format(**skipped[0]))
    return {"items": list(stored.values()), "skipped": skipped}


def _precedence(file: Path) -> tuple[int, int, Path]:
    """A download can hold future versions too. The one in force comes first, and else the next to be."""
    from .statute import version_of

    day = int((version_of(file.name)["in_force_from"] or "0").replace("-", ""))
    return (1, day, file) if day > int(time.strftime("%Y%m%d")) else (0, -day, file)


@operation("law", operator=True)
def law_list(context: Context, *, limit: Limit = 100, offset: Offset = 0) -> Row:
    """List the statutes, by title."""
    if not os.path.exists(store.path(context)):
        return paged([], 0, 0)
    with store.opened(context) as db:
        laws = db.run("SELECT * FROM laws ORDER BY title, law_id LIMIT ? OFFSET ?", (limit, offset))
        items = [store.shown(dict(law)) | {"provisions": law["provisions"]} for law in laws]
        return paged(items, db.value("SELECT count(*) FROM laws"), offset)


@operation("law", changes=True, operator=True)
def law_remove(context: Context, *, law: str) -> Row:
    """Remove a statute. Its file is left alone."""
    with store.opened(context) as db, db.transaction():
        found = store.find(db, law)
        store.drop(db, found["law_id"])
    return store.shown(found)
