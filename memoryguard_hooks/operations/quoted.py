"""Some clients send a list, an object, a number or a boolean as JSON text. The declared type tells which."""

from contextlib import suppress
from typing import Any

import msgspec
from msgspec import inspect

_LISTS = (inspect.ListType, inspect.VarTupleType, inspect.SetType, inspect.FrozenSetType)
_OBJECTS = (inspect.StructType, inspect.TypedDictType, inspect.DataclassType)
_PLAIN = (inspect.IntType, inspect.FloatType, inspect.BoolType, inspect.NoneType)
_NEVER_TEXT = (*_PLAIN, *_LISTS, *_OBJECTS, inspect.TupleType, inspect.DictType)
_MOST_ITEMS = 10_000  # Going through a million would take seconds, only for validation to refuse them.


def unquoted(value: Any, declared: inspect.Type) -> Any:
    """`value` with such text read, at any depth. What is no JSON stays, for validation to refuse."""
    options = _options(declared)
    if isinstance(value, str) and not any(map(_takes_text, options)):
        with suppress(msgspec.DecodeError, UnicodeError, RecursionError):
            value = msgspec.json.decode(value)
    if isinstance(value, list | dict) and len(value) > _MOST_ITEMS:
        return value
    for option in options:
        if isinstance(value, list) and isinstance(option, _LISTS):
            return [unquoted(item, option.item_type) for item in value]
        if isinstance(value, dict) and isinstance(option, inspect.DictType):
            return {key: unquoted(item, option.value_type) for key, item in value.items()}
        if isinstance(value, dict) and isinstance(option, _OBJECTS):
            types = {field.encode_name: field.type for field in option.fields}
            return {key: unquoted(item, types.get(key, inspect.AnyType())) for key, item in value.items()}
    return value


def _options(declared: inspect.Type) -> list[inspect.Type]:
    if isinstance(declared, inspect.Metadata):
        return _options(declared.type)
    if isinstance(declared, inspect.UnionType):
        return [option for member in declared.types for option in _options(member)]
    return [declared]


def _takes_text(option: inspect.Type) -> bool:
    if isinstance(option, inspect.LiteralType):
        return any(isinstance(value, str) for value in option.values)
    return not isinstance(option, _NEVER_TEXT)
