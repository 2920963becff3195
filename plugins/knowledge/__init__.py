"""The knowledge library: folders of documents, indexed where they lie.

Every prompt hook imports this module, so all else is imported only once there is a library.
"""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from memoryguard_hooks import hookimpl

if TYPE_CHECKING:
    from memoryguard_hooks import Context, Operation


def library_path(context: Context) -> str:
    return os.path.join(context.home, "knowledge.db")


@hookimpl
def memoryguard_operations() -> list[Operation]:
    from . import browsing, keeping

    return [*browsing.OPERATIONS, *keeping.OPERATIONS]
