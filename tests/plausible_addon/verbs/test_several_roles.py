"""One take can hold objects of several roles, as a ragdoll among props needs."""

from dataclasses import replace

import bpy
import pytest
from plausible.plausible_addon import verbs
from plausible.plausible_addon.settings.roles import ROLES
from plausible.plausible_addon.storage.store import stored_take
from support.blender import add_ball, add_floor, bake_errors, positions, reopen


@pytest.fixture
def pair(monkeypatch):
    """A faller that the bodies' system solves, and that stands in a ball's way."""
    monkeypatch.setitem(ROLES, "FALLER", replace(ROLES["FALLER"], shares_takes_of="BODY"))
    add_floor()
    guest = add_ball("Guest", location=(0.3, 0, 0.05), velocity=(0, 0, 0))
    guest.plausible.role, guest.plausible.collides = "FALLER", True
    ball = add_ball(location=(0, 0, 0.05), velocity=(2, 0, 0))
    bpy.ops.plausible.bake()
    return ball, guest


def test_they_share_a_take_and_each_is_keyed(pair, tmp_path):
    scene = reopen(tmp_path / "both.blend")
    ball, guest = scene.objects["Ball"], scene.objects["Guest"]
    assert set(stored_take(scene, guest).members) == {ball, guest}
    assert verbs.check(scene) == []
    assert positions(guest, [24])[0, 0] > 0.5  # it was knocked on from 0.3
    assert max(bake_errors(each, range(1, 40))[0] for each in (ball, guest)) < 0.001


def test_a_member_that_changes_its_role_leaves_the_take(scene, pair):
    ball, guest = pair
    guest.plausible.role = "BODY"
    assert stored_take(scene, guest) is None
    assert stored_take(scene, ball) is not None
