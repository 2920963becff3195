"""Finding and running the operations that are not MCP tools of their own."""

from typing import Annotated, Any

from msgspec import Meta

from ..memory.context import Context
from ..storage.tables import Row
from ..system.errors import MemoryGuardError
from ..text.terms import terms
from .arguments import Offset, page
from .catalog import Operation, operation


@operation("runtime", listed=True, words="能力 功能 操作")
def capabilities(
    context: Context,
    *,
    domain: str | None = None,
    query: Annotated[str, Meta(max_length=1000)] = "",
    operation: str | None = None,
    include_schema: bool = False,
    limit: Annotated[int, Meta(ge=1, le=100)] = 20,
    offset: Offset = 0,
) -> Row:
    """Find further operations for invoke: undo, conflicts, rules, versions and more."""
    catalog = context.app.catalog
    offered = [catalog.find(context, operation)] if operation else list(catalog.operations.values())
    offered = [each for each in offered if context.caller.operator or not each.operator]
    offered = [each for each in offered if domain in (None, each.domain)]
    if words := terms(query):
        offered = sorted(
            (each for each in offered if _score(each, words)), key=lambda each: -_score(each, words)
        )
    items = [
        {
            "name": each.name,
            "domain": each.domain,
            "description": each.description,
            "changes_state": each.changes,
        }
        | ({"input_schema": each.schema} if include_schema or operation else {})
        for each in offered
    ]
    return page(items, limit, offset)


def _score(operation: Operation, words: list[str]) -> int:
    names = f"{operation.name} {operation.words}"
    prose = terms(f"{operation.domain} {operation.description}")
    stems = [word.removesuffix("s") for word in words if len(word) > 2 or not word.isascii()]
    return sum(3 * (stem in names) + any(term.startswith(stem) for term in prose) for stem in stems)


@operation("runtime", listed=True, words="调用 执行")
def invoke(
    context: Context,
    *,
    operation: str,
    arguments: dict[str, Any] | None = None,
    confirmed: bool = False,
    idempotency_key: str | None = None,
) -> Any:
    """Run an operation found with capabilities. A change needs confirmed=true and an idempotency_key."""
    catalog = context.app.catalog
    target = catalog.find(context, operation)
    arguments = target.unquoted(arguments or {})
    if target is invoke:
        raise MemoryGuardError("invalid_argument", "invoke cannot run itself. Name the operation you want.")
    if target.changes and not (target.previews and arguments.get("preview") is True):
        if not confirmed:
            raise MemoryGuardError(
                "confirmation_required", f"{target.name} changes state: pass confirmed=true."
            )
        if not (key := idempotency_key or arguments.get("idempotency_key")):
            raise MemoryGuardError(
                "idempotency_key_required",
                f"{target.name} changes state: pass a new, unique idempotency_key.",
            )
        arguments = {**arguments, "idempotency_key": key}
    return catalog.call(context, target.name, arguments)
