"""The names of `typing` that a hook's modules need, without importing it, which is a tenth of a tool call.

A type checker sees the real ones. A program that reads annotations, as msgspec does those of an operation,
needs the real `Literal`, so those are in `memory/fields.py`.
"""

__all__ = ["TYPE_CHECKING", "Any", "BinaryIO", "Literal", "NamedTuple", "Self", "choices"]

TYPE_CHECKING = False

if TYPE_CHECKING:
    from typing import Any, BinaryIO, Literal, NamedTuple, Self
else:
    from operator import itemgetter
    from types import GenericAlias

    Any = BinaryIO = Self = object

    class Literal:
        __class_getitem__ = classmethod(GenericAlias)

    class _Tuple(tuple):
        """What `namedtuple` makes. That compiles code for each class, which is a twentieth of a hook."""

        __slots__ = ()

        def __init_subclass__(cls) -> None:
            if _Tuple not in cls.__bases__:  # A subclass keeps its parent's fields.
                return
            cls._fields = cls.__match_args__ = tuple(cls.__annotations__)
            cls._field_defaults = {name: vars(cls)[name] for name in cls._fields if name in vars(cls)}
            for place, name in enumerate(cls._fields):
                setattr(cls, name, property(itemgetter(place)))

        def __new__(cls, /, *values: object, **named: object) -> tuple:
            if named or len(values) != len(cls._fields):
                for name in cls._fields[len(values) :]:
                    if name not in named and name not in cls._field_defaults:
                        raise TypeError(f"{cls.__name__}() needs {name!r}")
                    values += (named.pop(name) if name in named else cls._field_defaults[name],)
                if named or len(values) > len(cls._fields):
                    raise TypeError(f"{cls.__name__}() takes {', '.join(cls._fields)}, each once")
            return tuple.__new__(cls, values)

        @classmethod
        def _make(cls, values: object) -> tuple:
            if len(made := tuple.__new__(cls, values)) != len(cls._fields):
                raise TypeError(f"{cls.__name__} takes {', '.join(cls._fields)}")
            return made

        def _replace(self, /, **changes: object) -> tuple:
            values = tuple(map(changes.pop, self._fields, self))
            return type(self)(*values, **changes)  # Any that are left are refused.

        def _asdict(self) -> dict[str, object]:
            return dict(zip(self._fields, self, strict=True))

        def __getnewargs__(self) -> tuple:
            return tuple(self)

        def __repr__(self) -> str:
            shown = ", ".join(f"{name}={value!r}" for name, value in self._asdict().items())
            return f"{type(self).__name__}({shown})"

    class _TupleMaker(type):
        """Gives each class empty `__slots__`, which a base class cannot."""

        def __new__(cls, name: str, bases: tuple[type, ...], body: dict[str, object]) -> type:
            return type(name, (_Tuple,), body | {"__slots__": ()})

    NamedTuple = type.__new__(_TupleMaker, "NamedTuple", (), {})


def choices(literal: Any) -> tuple[Any, ...]:
    """The values of a `Literal`."""
    return tuple(literal.__args__)
