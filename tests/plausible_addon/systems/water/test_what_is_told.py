"""What would pass for success in water, and must be right or be told."""

from contextlib import suppress

import bpy
import numpy as np
import pytest
from plausible.core.geometry import shapes
from plausible.core.water.records import WaterRecord
from plausible.core.work import finish
from plausible.plausible_addon.verbs.dragging import start_dragging
from support.blender import add_ball, add_floor, add_goal, add_mesh, key, take_of
from support.floating import block
from support.ponds import add_pond

CORK, ROCK = 0.26, 1.3  # kg, of a ball 10 cm across


def ball_of(mass, location, velocity=(0, 0, 0)):
    ball = add_ball(radius=0.05, location=location, velocity=velocity)
    ball.plausible.mass = mass
    return ball


def solved(obj):
    with suppress(RuntimeError):
        bpy.ops.plausible.solve()
    return take_of(obj)


def is_stopped(obj):
    return any(f"'{obj.name}' is stopped by the edge of 'Pond'" in e for e in solved(obj).notes)


@pytest.mark.parametrize("engine", ["EXACT", "RAPIER"])
@pytest.mark.parametrize(("start", "is_told"), [(0.4, True), (0.0, False)])
def test_a_crate_that_drifts_on_to_an_unseen_shore_is_told_of(scene, engine, start, is_told):
    scene.frame_end, scene.plausible.engine = 12, engine
    add_pond(1.0, 8).plausible.water.current = (0.2, 0, 0)
    crate = add_mesh("Crate", block(0.1, 0.1, 0.04), (start, 0, 0), "BODY")
    crate.plausible.mass, crate.plausible.body.velocity = 0.2, (0.2, 0, 0)
    assert is_stopped(crate) == is_told


@pytest.mark.parametrize("has_wall", [False, True])
def test_so_is_a_ball_that_rolls_at_it_from_outside_unless_the_set_has_a_wall(scene, has_wall):
    scene.frame_end, add_floor().location.z = 8, -0.3
    add_pond(1.0, 8).plausible.water.depth = 0.3
    if has_wall:
        add_mesh("Wall", block(0.01, 1, 0.2), (-0.496, 0, -0.2), "COLLIDER")
    assert is_stopped(ball_of(ROCK, (-0.7, 0, -0.25), (2, 0, 0))) != has_wall


@pytest.mark.parametrize(
    ("mass", "current", "kind", "height", "words"),
    [
        (ROCK, 0, "REST", -1.0, "under the bed of 'Pond', by 70.0 cm"),
        (ROCK, 0, "PASS", -0.4, "under the bed of 'Pond', by 10.0 cm"),
        (CORK, 0, "REST", -0.3, "set its Mass over 0.52 kg"),
        (CORK, 0.1, "REST", 0.0, "Nothing rests in the current"),
    ],
)
def test_a_goal_that_water_rules_out_says_why(scene, mass, current, kind, height, words):
    scene.frame_end, own = 12, add_pond(2.0, 8).plausible.water
    own.depth, own.current, ball = 0.3, (current, 0, 0), ball_of(mass, (0, 0, 0))
    add_goal(ball, kind, (0.2, 0, height), tolerance=0.02)
    (miss,) = solved(ball).misses
    assert words in miss.advice


@pytest.mark.parametrize(("frame", "is_met"), [(7, True), (10, False)])
def test_a_touch_of_water_on_a_frame_is_the_splash(scene, frame, is_met):
    scene.frame_end, scene.plausible.variability = 10, 0
    pond, ball = add_pond(2.0, 8), ball_of(ROCK, (0, 0, 0.05 + 9.81 / 2 * 0.25**2), (0.01, 0, 0))
    add_goal(ball, "TOUCH", target=pond, frame=frame)
    lateness = [each.shortfall.seconds for each in solved(ball).misses]
    assert lateness == pytest.approx([] if is_met else [-3 / 24], abs=0.01)


@pytest.mark.parametrize("kind", ["PASS", "TOUCH", "BOUNCES"])
@pytest.mark.parametrize("last", [7, 8])
def test_what_happens_just_after_the_last_frame_meets_no_goal(scene, kind, last):
    scene.frame_end, scene.plausible.variability = last, 0
    floor, ball = (
        add_floor(),
        ball_of(ROCK, (0, 0, 0.05 + 9.81 / 2 * (6.6 / 24) ** 2), (0.01, 0, 0)),
    )
    add_goal(ball, kind, (0, 0, 0.05), tolerance=0.02)
    goal = ball.plausible.goals[0]
    goal.target, goal.count = {"PASS": goal.target, "TOUCH": floor}.get(kind), 1
    assert bool(solved(ball).misses) == (last == 7)


@pytest.mark.parametrize(("mass", "height"), [(ROCK, -0.25), (CORK, 0.05)])
def test_the_ring_of_what_sinks_is_dragged_over_the_bed(scene, mass, height):
    scene.frame_end, add_pond(2.0, 8).plausible.water.depth = 24, 0.3
    dragging = finish(start_dragging(scene, ball_of(mass, (0, 0, 0))))
    place = dragging.place_under(np.array([0, -1.0, 0.75]), np.array([0, 1, -1]) / np.sqrt(2))
    dragging.cancel()
    assert place[2] == pytest.approx(height, abs=0.002)


def keyed(obj, metres):
    start = np.array(obj.location)
    key(obj, "location", {-5: start, 19: start + np.array([metres, 0, 0])})


@pytest.mark.parametrize(("height", "is_dry"), [(-0.06, True), (-0.25, False)])
def test_a_keyed_boat_is_dry_until_its_rim_is_under(scene, height, is_dry):
    scene.frame_end, pond = 12, add_pond(2.0, 32)
    profile = [(0, 0), (0.2, 0), (0.3, 0.2), (0.28, 0.2), (0.19, 0.02), (0, 0.02)]
    keyed(add_mesh("Boat", shapes.lathe(profile, 12), (-0.05, 0, height), "COLLIDER"), 0.1)
    bpy.ops.plausible.solve()
    water = WaterRecord.of(take_of(pond))
    middle = water.basin.grid.column_at(np.zeros((1, 3)))[0]
    heights = np.array([each[middle] for each in water.surfaces()])
    assert heights.max() < height if is_dry else heights.min() > -0.02


def test_what_drifts_with_the_current_leaves_no_wake(scene):
    scene.frame_end, pond, highest = 12, add_pond(2.0, 32), []
    keyed(add_mesh("Log", block(0.2, 0.2, 0.1), (-0.25, 0, 0), "COLLIDER"), 0.5)
    for current in (0.0, 0.5):
        pond.plausible.water.current = (current, 0, 0)
        bpy.ops.plausible.solve()
        highest.append(np.abs(list(WaterRecord.of(take_of(pond)).surfaces())).max())
    assert highest[1] < 0.01 * highest[0]
