"""A record's constructor, which is made on first use."""

import pickle
from collections.abc import Mapping
from types import MappingProxyType

import pytest

from clinker_engine.record import Record


class Order(Record):
    id: int
    notes: Mapping[str, str] = MappingProxyType({})


def test_fields_come_by_place_by_name_or_by_default():
    class Point(Record):
        x: int
        y: int = 2

    assert [repr(one) for one in (Point(1), Point(1, 3), Point(y=4, x=5))] == [
        "Point(x=1, y=2)",
        "Point(x=1, y=3)",
        "Point(x=5, y=4)",
    ]
    with pytest.raises(TypeError, match="'x'"):
        Point()


@pytest.mark.parametrize("base_first", [True, False])
def test_a_subclass_has_its_own_fields_whichever_is_used_first(base_first):
    class Base(Record):
        x: int

    if base_first:
        Base(0)

    class Derived(Base):
        y: int

    assert vars(Base(1)) == {"x": 1}
    assert vars(Derived(2, 3)) == {"x": 2, "y": 3}


def test_a_default_that_cannot_be_pickled_stays_with_the_class():
    for order in (Order(1), Order(2).replace(id=1)):
        copy = pickle.loads(pickle.dumps(order))
        assert (copy.id, copy.notes) == (1, {})
    assert pickle.loads(pickle.dumps(Order(1, {"a": "b"}))).notes == {"a": "b"}
