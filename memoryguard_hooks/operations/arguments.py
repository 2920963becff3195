"""Argument types that several operations share."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from ..memory import records
from ..storage.tables import Row

Priority = Annotated[int, Meta(ge=-100, le=100)]
Limit = Annotated[int, Meta(ge=1, le=1000)]
Offset = Annotated[int, Meta(ge=0, le=1_000_000_000)]
Note = Annotated[str, Meta(max_length=2000)]
Status = Literal[records.Status, "shadowed"]


class Target(msgspec.Struct, forbid_unknown_fields=True):
    target_type: records.TargetType
    target_id: str | None = None
    project_ref: str | None = None
    effect: Literal["include", "exclude"] = "include"


def entries(targets: list[Target] | None) -> list[Row]:
    return [msgspec.structs.asdict(target) for target in targets or []]


def statuses(status: Status) -> tuple[str, ...]:
    """The stored statuses that a filter means."""
    return {"active": ("active", "conflicted"), "shadowed": ("superseded",)}.get(status, (status,))


def page(items: list[Row], limit: int, offset: int) -> Row:
    end = offset + limit
    return {"items": items[offset:end], "total": len(items), "next_offset": end if end < len(items) else None}
