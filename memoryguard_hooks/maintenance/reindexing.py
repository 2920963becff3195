"""The detached process that brings every text index up to today's terms, so that no hook waits."""

import os
import sys

from ..extension.manager import Plugins
from ..memory.context import Context
from ..storage import reindexing
from ..system.errors import log_error, tolerated
from ..system.settings import DISABLED, Settings
from . import files
from .parts import Folder


def _reindex(context: Context) -> None:
    for file in files.declared(context):
        # A file that cannot be written now is taken up again at its next search.
        with tolerated(*files.LOST, "busy", "store_unwritable"):
            if file.indexes and files.describe(context, file)["state"] in ("ok", "outdated"):
                with files.as_it_is(file.path, context.patience) as db:
                    reindexing.advance(db, file.indexes)


def _main(home: str) -> None:
    os.chdir(home)  # So that it keeps no project folder from being removed.
    try:
        with Folder(home, Plugins(home, Settings(home)[DISABLED])).context(probe=True) as context:
            _reindex(context)
    except Exception as error:  # noqa: BLE001 - the door of a detached process
        log_error(home, "reindexing", error)


if __name__ == "__main__":
    _main(sys.argv[1])
