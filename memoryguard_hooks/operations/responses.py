"""Reads too large for a model's context: a reference instead of a cut result, then pages on request."""

import time
from typing import Annotated, Any, NamedTuple

from msgspec import Meta

from ..memory.context import Context
from ..storage.tables import Row, new_id
from ..system.errors import MemoryGuardError
from .catalog import Catalog, encode, operation, success

INLINE_BYTES = 24_000
MAX_BYTES = 512_000
MAX_REFERENCES = 16
LIFETIME_SECONDS = 300


class _Reference(NamedTuple):
    """How to run a read again. The result itself is not kept, so a page never outlives the right to it."""

    identity: tuple[str, str]
    operation: str
    arguments: Any
    digest: int
    expires: float


_references: dict[str, _Reference] = {}


def bounded(context: Context, catalog: Catalog, name: str, arguments: Any, data: Any) -> Any:
    """`data` if it is small enough to send, or else a reference for it."""
    size = len(encode(success(data)).encode())
    if size <= INLINE_BYTES:
        return data
    target = catalog.find(context, name)
    if target.name == "invoke":
        target = catalog.find(context, arguments["operation"])
    if target.changes or target.name in ("context_bootstrap", "response_read"):
        return data
    if size > MAX_BYTES:
        return {"total_bytes": size, "delivery": {"status": "unavailable", "action": "narrow_query"}}
    reference, expires = new_id("r"), time.monotonic() + LIFETIME_SECONDS
    _references[reference] = _Reference(_identity(context), name, arguments, hash(encode(data)), expires)
    for oldest in list(_references)[:-MAX_REFERENCES]:
        del _references[oldest]
    return {
        "response_ref": reference,
        "total_bytes": size,
        **({"fields": list(data)} if isinstance(data, dict) else {"count": len(data)}),
        "delivery": {"status": "paged", "action": "response_read"},
        "hint": "Too large to send whole. Ask for less, or invoke response_read with this response_ref.",
    }


@operation("runtime", words="page 分页 读取 响应")
def response_read(
    context: Context,
    *,
    response_ref: str,
    fields: Annotated[tuple[str, ...], Meta(max_length=50)] = (),
    offset: Annotated[int, Meta(ge=0)] = 0,
    limit: Annotated[int, Meta(ge=4, le=4096)] = 4096,
) -> Row:
    """Read part of a large result's JSON. fields: names or JSON Pointers. offset and limit count bytes."""
    data = _read_again(context, response_ref)
    text = encode({field: _pick(data, field) for field in fields} if fields else data).encode()
    if offset > len(text) or (offset < len(text) and text[offset] & 0xC0 == 0x80):
        raise MemoryGuardError("invalid_argument", "That offset starts no page. Use 0 or a next_offset.")
    fragment = text[offset : offset + limit].decode(errors="ignore")  # Drops only a character cut at the end.
    end = offset + len(fragment.encode())
    return {
        "fragment": fragment,
        "offset": offset,
        "total_bytes": len(text),
        "next_offset": end if end < len(text) else None,
    }


def _identity(context: Context) -> tuple[str, str]:
    return context.caller.agent, context.group


def _read_again(context: Context, response_ref: str) -> Any:
    reference = _references.get(response_ref)
    if not reference or reference.expires < time.monotonic():
        raise MemoryGuardError("response_ref_expired", "That reference has expired. Run the read again.")
    denied = MemoryGuardError(
        "response_ref_access_denied", "You may no longer read that. Run the read again."
    )
    if reference.identity != _identity(context):
        raise denied
    try:
        data = context.call(reference.operation, **reference.arguments)
    except MemoryGuardError as error:
        if error.code == "memory_not_found":
            raise denied from error
        raise
    if hash(encode(data)) != reference.digest:
        raise MemoryGuardError("response_ref_result_changed", "The result has changed. Run the read again.")
    return data


def _pick(data: Any, field: str) -> Any:
    try:
        if not field.startswith("/"):
            return [item[field] for item in data] if isinstance(data, list) else data[field]
        for step in field.split("/")[1:]:
            data = data[int(step) if isinstance(data, list) else step.replace("~1", "/").replace("~0", "~")]
    except (LookupError, TypeError, ValueError) as error:
        raise MemoryGuardError(
            "invalid_argument",
            "The result has no such field. Use a name such as body, or a pointer such as /0/body.",
        ) from error
    return data
