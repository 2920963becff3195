import typing

import pytest

from memoryguard_hooks.system import hints


class Ours(hints.NamedTuple):
    """Its docstring."""

    name: str
    size: int = 1

    @property
    def twice(self):
        return 2 * self.size


def test_a_named_tuple_is_like_that_of_typing():
    made = Ours("a")._replace(size=3)
    assert (made, made.twice, repr(made)) == (("a", 3), 6, "Ours(name='a', size=3)")
    assert (Ours.__doc__, Ours.__module__, Ours._field_defaults) == ("Its docstring.", __name__, {"size": 1})
    assert typing.get_type_hints(Ours) == {"name": str, "size": int}
    with pytest.raises(AttributeError):
        made.other = 1


def test_a_literal_gives_its_choices():
    literal = hints.Literal["a", "b"]
    assert typing.get_args(literal) == hints.choices(literal) == ("a", "b")
