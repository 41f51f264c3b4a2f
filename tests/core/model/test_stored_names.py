"""What stored takes depend on stays as it is when the code is renamed or grows."""

from dataclasses import dataclass, field, replace

import numpy as np
import pytest
from plausible.core import Body, Goal, Motion, PlausibleError, Take
from plausible.core.bodies.records import BodyRecord
from plausible.core.model import stored_names
from plausible.core.model.digest import digest
from plausible.core.model.miss import Miss, Shortfall
from plausible.core.model.records import MemberRecord


@dataclass
class Before:
    size: float
    axis: tuple = (0, 0, 1)


@dataclass
class After:
    extent: float
    axis: tuple = (0, 0, 1)
    parts: tuple = ()
    offset: np.ndarray = field(default_factory=lambda: np.zeros(3))


@pytest.fixture
def table(monkeypatch):
    monkeypatch.setitem(stored_names._FIELDS, "Before", "size axis!")
    monkeypatch.setitem(stored_names._FIELDS, "After", "extent=size axis! parts offset")


def test_a_renamed_field_and_new_ones_at_their_defaults_leave_a_digest_alone(table):
    assert digest(After(2.0)) == digest(Before(2.0)) != digest(Before(3.0))
    assert digest(After(2.0, parts=(1,))) != digest(Before(2.0))
    assert digest(After(2.0, offset=np.ones(3))) != digest(Before(2.0))


def test_a_field_that_is_not_in_the_table_is_refused():
    @dataclass
    class Air:
        drag: float = 0.0
        humidity: float = 0.0

    with pytest.raises(TypeError, match="humidity"):
        digest(Air())


def test_a_body_has_the_digest_that_format_1_gave_it():
    body = Body("Ball", 0.02, (0, 0, 1), goals=(Goal("PASS", Motion.still((1, 2, 3))),))
    assert digest(body) == "ee4a4eb0520e384ecdb94d1539a8a7ac80a3fa1c"


def test_records_keep_the_names_of_format_1_and_follow_their_member():
    own = BodyRecord(0.02, np.ones(2), np.zeros(2))
    details = own.details(1) | MemberRecord(island=np.array([4])).details(1)
    assert set(details) == {"1.radius", "1.cones", "1.budgets", "1.clique"}
    take = Take.from_bytes(Take((Motion.still((0, 0, 0)),) * 2, details=details).to_bytes())
    assert BodyRecord.of(take.only([1])).radius == 0.02
    assert BodyRecord.find(take, 0) is None
    with pytest.raises(PlausibleError, match="Press New Take"):
        BodyRecord.of(take, 0)


def test_a_miss_is_stored_as_data_and_users_text_stays_text():
    shortfall = Shortfall("is {distance} from '{name}'", distance=0.123, name="{odd} %s")
    take = replace(Take((Motion.still((0, 0, 0)),)), misses=(Miss(0, 0, shortfall, "Move it"),))
    (miss,) = Take.from_bytes(take.to_bytes()).misses
    assert (miss.shortfall, miss.problem) == (shortfall, "is 12.3 cm from '{odd} %s'")
