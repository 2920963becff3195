"""Argument types that several operations share, and the pages that `limit` and `offset` ask for."""

from collections.abc import Callable, Iterator
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from ..memory import fields, records
from ..memory.context import Context
from ..storage.tables import Row

Priority = Annotated[int, Meta(ge=-100, le=100)]
Limit = Annotated[int, Meta(ge=1, le=1000)]
Offset = Annotated[int, Meta(ge=0, le=1_000_000_000)]
Note = Annotated[str, Meta(max_length=2000)]
Revisions = Annotated[dict[str, int], Meta(max_length=100)]
Checks = list[dict[str, Any]]  # Their keys are checked, with better messages, where they are stored.
Status = Literal[fields.Status, "shadowed"]


class Target(msgspec.Struct, forbid_unknown_fields=True):
    target_type: fields.TargetType
    target_id: str | None = None
    project_ref: str | None = None
    effect: Literal["include", "exclude"] = "include"


def entries(targets: list[Target] | None) -> list[Row]:
    return [msgspec.structs.asdict(target) for target in targets or []]


def check_revisions(context: Context, expected: dict[str, int] | None) -> None:
    """Refuse if any of the records that the caller saw has changed since."""
    for memory_id, revision in (expected or {}).items():
        records.get(context, memory_id, revision)


def statuses(status: Status) -> tuple[str, ...]:
    """The stored statuses that a filter means."""
    return {"active": ("active", "conflicted"), "shadowed": ("superseded",)}.get(status, (status,))


def page(everything: list[Row], limit: int, offset: int) -> Row:
    return paged(everything[offset : offset + limit], len(everything), offset)


def paged(items: list[Row], total: int, offset: int) -> Row:
    """A page whose items are already chosen."""
    end = offset + len(items)
    return {"items": items, "total": total, "next_offset": end if items and end < total else None}


def nearest_page(listing: Callable[..., Row], limit: int, offset: int) -> Row:
    """The page at `offset`, with that offset. If the list has shrunk to less, its last page."""
    found = listing(limit=limit, offset=offset)
    if offset and not found["items"]:
        offset = max(0, found["total"] - 1) // limit * limit
        found = listing(limit=limit, offset=offset)
    return found | {"offset": offset}


def pages(context: Context, operation: str, **arguments: object) -> Iterator[Row]:
    offset: int | None = 0
    while offset is not None:
        yield (found := context.call(operation, offset=offset, **arguments))
        offset = found["next_offset"]


def more_hint(found: Row) -> str:
    """What a command says under a page that is not the last."""
    return f"For more: --offset {found['next_offset']}" if found.get("next_offset") else ""
