"""Cards: named fields, each a text or a reference to a credential."""

import json
from collections import Counter

from memoryguard_hooks import MemoryGuardError
from memoryguard_hooks.storage.tables import Row

from .contents import Contents
from .editing import valid_name
from .inputs import content_json

_SHAPE = 'A card is one JSON object, such as {"user": "ada", "password": {"credential": "NAME"}}.'


def content(contents: Contents, vault_id: str, given: bytes) -> bytes:
    """The card as it is stored. A reference holds the credential's id, and never its bytes."""
    try:
        fields = json.loads(given.decode("utf-8-sig"), object_pairs_hook=_distinct)
        content_json(fields)  # JSON can spell half of a character.
    except (ValueError, RecursionError) as error:
        where = (
            f" at line {error.lineno}, column {error.colno}"
            if isinstance(error, json.JSONDecodeError)
            else ""
        )
        raise _invalid(f"That is not JSON in UTF-8{where}.") from None
    if not isinstance(fields, dict) or not fields:
        raise _invalid("That has no fields.")
    return content_json({name: _value(contents, vault_id, name, value) for name, value in fields.items()})


def _value(contents: Contents, vault_id: str, name: str, value: object) -> object:
    match value:
        case str():
            return value
        case {"credential": str(wanted), **others} if not others:
            entry = contents.find(vault_id, wanted)
            if entry.kind != "credential" or entry.deleted:
                what = "deleted" if entry.deleted else f"a {entry.kind}"
                raise MemoryGuardError(
                    "wrong_kind", f"{name} must refer to a credential, and {entry.id} is {what}."
                )
            return {"credential": entry.id}
    raise _invalid(f"{name} is neither a text in quotes nor a reference.")


def _distinct(pairs: list[tuple[str, object]]) -> Row:
    pairs = [(valid_name(name), value) for name, value in pairs]
    if twice := [name for name, count in Counter(name for name, _ in pairs).items() if count > 1]:
        raise _invalid(f"{twice[0]} is given twice.")
    return dict(pairs)


def _invalid(problem: str) -> MemoryGuardError:
    return MemoryGuardError("invalid_argument", f"{problem} {_SHAPE}")
