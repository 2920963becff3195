"""What may be handed over. The history plugin decides, and without it nothing may."""

from typing import Any

from memoryguard_hooks import Context, Provider, Step, Turn


def is_on(context: Context) -> bool:
    return any(context.plugins.call("memoryguard_is_archived", strict=True, context=context, session_id=""))


def readable(
    context: Context, provider: Provider, notes: dict[str, Any], found: list[Turn | Step]
) -> list[Turn | Step]:
    """Each plugin that answers can only take away."""
    answers = context.plugins.call(
        "memoryguard_readable", strict=True, context=context, provider=provider, notes=notes, found=found
    )
    first, *others = answers or [[]]
    allowed = [{each.key for each in other} for other in others]
    return [each for each in first if all(each.key in keys for keys in allowed)]
