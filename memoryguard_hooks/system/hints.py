"""The names of `typing` that a hook's modules need, without importing it, which is a tenth of a tool call.

A type checker sees the real ones. A program that reads annotations, as msgspec does those of an operation,
needs the real `Literal`, so those are in `memory/fields.py`.
"""

__all__ = ["TYPE_CHECKING", "Any", "BinaryIO", "Literal", "NamedTuple", "Self", "choices"]

TYPE_CHECKING = False

if TYPE_CHECKING:
    from typing import Any, BinaryIO, Literal, NamedTuple, Self
else:
    from collections import namedtuple
    from types import GenericAlias

    Any = BinaryIO = Self = object

    class Literal:
        __class_getitem__ = classmethod(GenericAlias)

    class _TupleMaker(type):
        """Turns a class statement into a `namedtuple` with the class's defaults and methods."""

        def __new__(cls, name: str, bases: tuple[type, ...], body: dict[str, object]) -> type:
            fields = type(name, (), body).__annotations__  # From Python 3.14 they are not in the body.
            defaults = [body.pop(field) for field in fields if field in body]
            made = namedtuple(name, fields, defaults=defaults)
            for key, value in {**body, "__annotations__": fields}.items():
                setattr(made, key, value)
            return made

    NamedTuple = type.__new__(_TupleMaker, "NamedTuple", (), {})


def choices(literal: Any) -> tuple[Any, ...]:
    """The values of a `Literal`."""
    return tuple(literal.__args__)
