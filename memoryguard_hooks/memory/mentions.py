"""Finding the memories that name something, such as a file or a function."""

from collections.abc import Iterable

from ..storage import tables
from ..storage.tables import Row
from ..text.terms import chains, pairs, script, split
from .audience import reaches
from .context import Context
from .records import IS_LIVE

MAX_NAMES = 100
MAX_FOUND = 200


def mentioning(context: Context, names: Iterable[str], *, with_paths: bool = False) -> list[Row]:
    """The live memories for this caller that hold every word of some name. Check for the name itself.

    `with_paths` keeps to memories that were given `paths`.
    """
    groups = [" AND ".join(f'"{word}"' for word in _words(name)) for name in sorted(names)[:MAX_NAMES]]
    if not (query := " OR ".join(f"({group})" for group in groups if group)):
        return []
    where = f"""seq IN (SELECT rowid FROM {tables.MEMORY_INDEX}(?)) AND {IS_LIVE}
        AND (project_ref IS NULL OR project_ref = ?) AND (NOT ? OR paths != '[]')
        ORDER BY priority DESC, seq DESC LIMIT {MAX_FOUND}"""
    found = tables.select(context.db, "memories", where, (query, context.project, with_paths))
    return [record for record in found if reaches(record, context.viewer)]


def _words(name: str) -> list[str]:
    return [
        word for chain in chains(name) for word in (pairs(chain) if script(chain[0]) else split(chain)[0])
    ]
