"""Objects of different roles that depend on each other."""

import bpy
import numpy as np
import pytest
from plausible.core.geometry import shapes
from plausible.core.work import finish
from plausible.plausible_addon import verbs
from plausible.plausible_addon.storage import ledger
from plausible.plausible_addon.storage.store import shelved, stored_take
from plausible.plausible_addon.verbs.freshness import bake_is_current
from support.blender import add_ball, add_floor, add_goal, add_mesh, motion_of, positions
from support.roles import add_model, cast, looks

ops = bpy.ops.plausible


@pytest.fixture(autouse=True)
def floor(scene):
    scene.frame_end = 24
    return add_floor()


def add(role, name=None, x=0.0):
    obj = cast(add_model(role, name or role), role)
    obj.location.x = x
    return obj


def carried_ball(walker):
    ball = add_ball(location=(0, 0, 0.6))
    ball.parent, ball.plausible.body.use_release_frame = walker, True
    ball.plausible.body.release_frame = 10
    return ball


def test_a_mark_whose_motion_is_not_known_yet_is_refused_until_that_is_locked():
    first, second = add("CHARACTER", "First"), add("CHARACTER", "Second", 0.7)
    ops.solve()
    add_goal(second, "PASS", target=first, frame=24, tolerance=0.6)
    with pytest.raises(RuntimeError, match=r"moves with 'First'.*Lock that first"):
        ops.bake()
    first.plausible.locked = True
    ops.bake()
    assert np.linalg.norm(positions(first, [24]) - positions(second, [24])) <= 0.601


@pytest.mark.parametrize("baked_before", [False, True])
def test_a_miss_in_a_later_stage_puts_the_earlier_one_back(scene, baked_before):
    walker = add("CHARACTER")
    ball = carried_ball(walker)
    if baked_before:
        ops.bake()
    before = positions(walker, [12, 24])
    walker.plausible.seed += 1
    add_goal(ball, "REST", (15, 15, 0))
    with pytest.raises(RuntimeError, match="'Ball' misses"):
        ops.bake()
    assert positions(walker, [12, 24]) == pytest.approx(before)
    assert ledger.is_baked(walker) == (stored_take(scene, walker) is not None) == baked_before


def test_baking_a_follower_alone_warns(scene):
    ball = carried_ball(add("CHARACTER"))
    assert "depends on the keys of 'CHARACTER'" in finish(verbs.bake(scene, [ball]))[-1]


def test_one_character_is_baked_without_the_others(scene):
    first, second = add("CHARACTER", "First"), add("CHARACTER", "Second", 7)
    add_goal(second, "REST", (-15, 0, 0))
    finish(verbs.bake(scene, [first]))
    assert not ledger.is_baked(second)
    second.plausible.goals.clear()
    ops.solve()
    assert bake_is_current(scene, first)


def test_a_character_does_not_stand_on_what_it_carries(scene):
    walker = add("CHARACTER")
    add_mesh("Tray", shapes.ground(0.5), (0, 0, 0.07), "COLLIDER").parent = walker
    ops.bake()
    assert np.abs(positions(walker, [12, 24])[:, 2]).max() < 1e-3
    assert verbs.check(scene) == []


def test_a_ball_meets_a_prop_where_the_puppet_has_knocked_it(scene):
    puppet = add("PUPPET")
    crate = add_mesh("Crate", shapes.box((-0.2, -0.2, 0), (0.2, 0.2, 0.4)), (1.4, 0, 0), "COLLIDER")
    puppet.plausible.puppet.speed, puppet.plausible.puppet.loose = 6, bpy.data.collections.new("")
    puppet.plausible.puppet.loose.objects.link(crate)
    ball = add_ball(location=(1.4, 0, 3), velocity=(0, 0, 0))
    ops.bake()
    assert motion_of(ball).events.points[0, 2] < 0.01
    assert verbs.check(scene) == []


def test_a_puppets_generated_figure_stirs_a_pond(scene):
    pond = add("WATER", x=0.8)
    pond.plausible.water.rain, pond.location.z = False, 0.25
    add("PUPPET")
    ops.bake()
    assert np.ptp(looks(pond, [14])[0, :, 2]) > 0.005
    assert verbs.check(scene) == []


def test_a_locked_leaf_that_has_landed_does_not_warn(scene):
    leaf, scene.frame_end = add("FALLER"), 72
    ops.bake()
    leaf.plausible.locked = True
    assert finish(verbs.bake(scene, [leaf])) == []


def test_a_cleared_ball_stops_bobbing_until_it_is_baked_again(scene):
    add("WATER").location.z = 0.3
    ball = add_ball(velocity=(0, 0, 0))
    ball.plausible.floats, ball.plausible.mass = True, 0.2
    ops.bake()
    bobbing = positions(ball, [10, 15, 20])
    verbs.clear(scene, [ball])
    assert positions(ball, [10, 15, 20])[:, 2] == pytest.approx(0.6)
    finish(verbs.bake(scene, [ball]))
    assert positions(ball, [10, 15, 20]) == pytest.approx(bobbing)


@pytest.mark.parametrize("role", ["WATER", "PUPPET"])
def test_a_deleted_object_leaves_none_of_its_bake(scene, role):
    obj = add(role)
    ops.bake()
    for each in scene.objects:
        each.select_set(each == obj)
    bpy.ops.object.delete()
    ops.clear()
    assert scene.objects.keys() == ["Floor"]


def test_several_ponds_are_offered(scene):
    pond = add("WATER")
    ops.solve(takes=3)
    assert len(shelved(scene, pond)) == 3
