import copy
import pickle
import typing

import msgspec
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


def test_a_subclass_keeps_the_fields():
    class Noted(Ours):
        note: str = ""

    assert Noted("a")._replace(size=2)._asdict() == {"name": "a", "size": 2}


class Theirs(typing.NamedTuple):
    name: str
    size: int = 1


@pytest.mark.parametrize("values", [(), ("a",), ("a", 2), ("a", 2, 3)])
@pytest.mark.parametrize("named", [{}, {"name": "b"}, {"size": 4}, {"size": 4, "name": "b"}, {"other": 5}])
def test_it_takes_and_refuses_the_same_arguments(values, named):
    def outcomes(kind):
        for make in (
            lambda: kind(*values, **named),
            lambda: kind._make(iter(values)),
            lambda: kind("c")._replace(**named),
        ):
            try:
                yield make()._asdict()
            except (TypeError, ValueError):
                yield None

    assert list(outcomes(Ours)) == list(outcomes(Theirs))


def test_it_survives_copying_and_conversion():
    made = Ours("a", 2)
    for other in (copy.deepcopy(made), pickle.loads(pickle.dumps(made)), msgspec.convert(["a", 2], Ours)):
        assert (type(other), other, hash(other)) == (Ours, made, hash(("a", 2)))
    assert Ours.__match_args__ == Theirs.__match_args__


def test_a_literal_gives_its_choices():
    literal = hints.Literal["a", "b"]
    assert typing.get_args(literal) == hints.choices(literal) == ("a", "b")
