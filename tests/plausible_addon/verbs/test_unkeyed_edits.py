"""What is played is remembered, so an edit that makes no key must be noticed in another way."""

import bpy
import pytest
from plausible.core.work import finish
from plausible.plausible_addon import verbs
from plausible.plausible_addon.host.session import session
from plausible.plausible_addon.verbs import live
from support.blender import add_ball, add_floor, add_goal, key, link, take_of


def on_a_cart(obj):
    obj.parent = link("Cart")
    key(obj.parent, "location", {1: (0, 0, 0), 72: (0.01, 0, 0)})
    return obj


def mark_on_a_cart(ball, _floor):
    end = take_of(ball).motions[0].positions[-1]
    return on_a_cart(add_goal(ball, "PASS", end, tolerance=1.0).target)


def floor_with_other_keys(_ball, floor):
    key(floor, "scale", {1: (1, 1, 1), 72: (1.01, 1, 1)})
    floor.constraints.new("LIMIT_SCALE")  # plain keys would need no playing
    return floor


def turning_cart(_ball, floor):
    floor.parent = link("Cart")
    key(floor.parent, "rotation_euler", {1: (0, 0, 0), 72: (0, 0, 0.01)})
    return floor.parent


def push_down(obj):
    data = obj.animation_data
    data.nla_tracks.new().strips.new("Strip", 1, data.action)
    data.action = None
    return obj


MOVED = {
    "a mark on a keyed parent": mark_on_a_cart,
    "a collider on one": lambda _ball, floor: on_a_cart(floor),
    "a body on one": lambda ball, _floor: on_a_cart(ball),
    "a collider with keys on other channels": floor_with_other_keys,
    "a parent with those": turning_cart,
    "a parent with those in a strip": lambda ball, floor: push_down(turning_cart(ball, floor)),
}


def solved(scene, name):
    floor, ball = add_floor(), add_ball()
    bpy.ops.plausible.solve()
    obj = MOVED[name](ball, floor)
    bpy.ops.plausible.solve()
    finish(live.refresh(scene))
    bpy.context.view_layer.update()
    session.dirty = False
    return ball, obj


@pytest.mark.parametrize("name", MOVED)
def test_the_path_follows_what_is_moved_without_a_key(scene, name):
    ball, obj = solved(scene, name)
    before = take_of(ball)
    obj.location.z += 0.05
    bpy.context.view_layer.update()
    assert session.dirty
    finish(live.refresh(scene))
    assert take_of(ball) is not before
    assert not any("stale" in each for each in verbs.check(scene))


def test_a_pose_that_waits_for_its_key_is_kept(scene):
    ball, mark = solved(scene, "a mark on a keyed parent")
    before, mark.parent.location.x = take_of(ball), 3
    bpy.context.view_layer.update()
    finish(live.refresh(scene))
    assert take_of(ball) is before
    assert mark.parent.location.x == 3


def test_so_is_a_pose_of_channels_that_a_strip_keys(scene):
    ball, cart = solved(scene, "a parent with those in a strip")
    before, cart.rotation_euler.z = take_of(ball), 1
    bpy.context.view_layer.update()
    finish(live.refresh(scene))
    assert take_of(ball) is before
    assert cart.rotation_euler.z == 1
