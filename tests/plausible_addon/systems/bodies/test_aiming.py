"""Find the Throw, from a standstill, as the evaluated scene shows it."""

import bpy
import numpy as np
import pytest
from plausible.core import finish
from plausible.core.bodies.aiming.marks import Course
from plausible.core.bodies.aiming.search import approaches
from plausible.core.bodies.goals.objective import goals_of
from plausible.core.bodies.records import ThrowRecord
from plausible.core.bodies.simulate import simulate
from plausible.core.geometry import shapes
from plausible.core.model.stored_names import AccidentKind
from plausible.plausible_addon.storage.store import shelved
from plausible.plausible_addon.ui.messages import state_of
from plausible.plausible_addon.verbs.directing import directing
from plausible.plausible_addon.verbs.dragging import start_dragging
from support.blender import (
    add_ball,
    add_floor,
    add_goal,
    add_mesh,
    key,
    matrices,
    motion_of,
    positions,
    take_of,
)
from support.engines import on_rapier
from support.figures import setup_of
from support.pours import select
from support.prop_scenes import add_slab
from support.throws import HOOP, aimed, basket

pytestmark = pytest.mark.slow

ops = bpy.ops.plausible
FRAMES = range(1, 73)


@pytest.fixture
def ball():
    add_floor()
    return aimed(add_ball())


@pytest.fixture
def lying(ball):
    ball.location.z = 0.05
    return ball


def speed_of(obj):
    return np.linalg.norm(motion_of(obj).velocities[0])


@pytest.mark.parametrize("unit", [1.0, 0.2])
def test_a_ball_on_the_floor_is_putted_and_the_meter_does_not_mind(scene, lying, unit):
    scene.plausible.variability, scene.unit_settings.scale_length = 0, unit
    add_goal(lying, "REST", (2, 1, 0.05), tolerance=0.002)
    ops.bake()
    path = positions(lying, FRAMES)
    assert path[-1] == pytest.approx([2, 1, 0.05], abs=0.003)
    assert path[:, 2].max() < 0.051
    assert path[1, 0] > 0, "no needless delay"
    assert take_of(lying).plausibility.score == 1


def test_it_flies_if_it_has_to(lying):
    add_slab("Wall", (1, -9, 0), (1.1, 9, 0.3))
    add_goal(lying, "REST", (2, 0, 0.05), tolerance=0.03)
    ops.bake()
    assert positions(lying, [72])[0] == pytest.approx([2, 0, 0.05], abs=0.031)


def test_without_a_goal_it_does_what_its_settings_say(ball):
    ball.plausible.body.velocity, ball.plausible.body.aim = (1, 0, 0), "NONE"
    ops.solve()
    plain, ball.plausible.body.aim = motion_of(ball).positions[-1], "START"
    add_goal(ball, "PASS", (-1, 1, 1))
    ops.solve()
    assert not take_of(ball).misses
    ball.plausible.goals.clear()
    ops.solve()
    assert motion_of(ball).positions[-1] == pytest.approx(plain)


def test_a_late_moving_mark_is_met_by_waiting_and_not_by_a_moonshot(ball):
    mark = add_goal(ball, "PASS", (0, 0, 0), frame=60).target
    key(mark, "location", {1: (2, -2, 1), 72: (2, 2, 1)})
    ops.bake()
    assert positions(ball, [60]) == pytest.approx(positions(mark, [60]), abs=0.011)
    assert speed_of(ball) < 6.5


def test_one_ball_is_aimed_for_the_goal_of_another(lying):
    other = add_ball("Other", location=(1, 0.3, 0.05), velocity=(0, 0, 0))
    other.plausible.body.velocity_spread = 0
    add_goal(other, "REST", (1.6, 0.7, 0.05), tolerance=0.03)
    ops.bake()
    assert positions(other, [72])[0] == pytest.approx([1.6, 0.7, 0.05], abs=0.031)


@pytest.mark.parametrize("engine", ["EXACT", "RAPIER"])
def test_a_box_on_the_floor_is_flipped(scene, engine):
    scene.plausible.engine, scene.frame_end = engine, 36
    add_floor().plausible.surface.restitution = 0.2
    box = aimed(add_mesh("Box", shapes.box((-0.05,) * 3, (0.05,) * 3), (0, 0, 0.05), "BODY"))
    add_goal(box, "FACE_UP", axis=(0, 0, -1))
    ops.bake()
    first, last = matrices(box, [1, 36])[:, 2, 2]
    assert (first, last) == pytest.approx((1, -1), abs=0.01)


def test_a_goal_beyond_the_hardest_throw_says_so_and_is_cured(ball):
    ball.plausible.body.limits.speed = 2
    add_goal(ball, "PASS", (1, 0, 2))
    ops.solve()
    assert take_of(ball).misses[0].advice.startswith("That is beyond the hardest throw")
    assert speed_of(ball) < 2.001
    ops.apply_cure()
    assert not take_of(ball).misses
    assert speed_of(ball) < ball.plausible.body.limits.speed + 0.001


def test_a_body_without_a_velocity_is_pointed_to_the_aim(ball):
    ball.plausible.body.aim = "NONE"
    add_goal(ball, "PASS", (2, 0, 1))
    ops.solve()
    assert take_of(ball).misses[0].advice == "This was tried, and works: Find the Throw"
    ops.apply_cure()
    assert (ball.plausible.body.aim, take_of(ball).misses) == ("THROW", ())


def test_solve_several_gives_a_lob_a_line_drive_and_a_bank_shot(scene):
    ball, tops = basket(off_the_board=False), {}
    scene.frame_end = 60
    ops.solve(takes=3)
    for index, each in enumerate(list(shelved(scene, ball).values())):
        name = each.record.name.split("  ")[0]
        ops.pick_take(index=index)
        path = motion_of(ball).positions_at(np.linspace(0, 2.5, 2000))
        arrival = np.linalg.norm(path - HOOP, axis=1).argmin()
        assert np.linalg.norm(path[arrival] - HOOP) < 0.085
        tops[name] = path[: arrival + 1].max(axis=0)
    assert list(tops) == ["Lob", "Line Drive", "Bank Shot"]
    assert tops["Lob"][2] > tops["Line Drive"][2] + 0.5
    assert tops["Bank Shot"][0] > 0.25


@pytest.mark.parametrize("how", ["late", "in a hand", "moved", "moved and turned"])
def test_a_throw_that_is_kept_is_the_same_take_and_the_settings_alone_give_it(scene, how):
    add_floor()
    shape = shapes.box((0, 0, 0), (0.1, 0.08, 0.06)) if "turned" in how else shapes.sphere(0.05, 16)
    obj = aimed(add_mesh("Thing", shape, (0, 0, 0.6), "BODY"), "START")
    scene.frame_end, frame = 44, 8 if "moved" in how else 40
    scene.plausible.variability, obj.plausible.body.limits.speed = 0, 3 if "moved" in how else 15
    if how == "in a hand":
        key(obj, "location", {1: (0, 0, 0.6), 40: (0, 1, 1)})
    add_goal(obj, "PASS", (1.2, 0, 0.8), frame=frame)
    ops.bake()
    before = matrices(obj, range(1, frame + 1))
    ops.keep_throw()
    assert obj.plausible.body.aim == "NONE"
    assert matrices(obj, range(1, frame + 1)) == pytest.approx(before, abs=1e-4)
    ops.new_take()
    ops.bake()
    assert matrices(obj, range(1, frame + 1)) == pytest.approx(before, abs=0.015)


def test_there_is_nothing_to_keep_without_a_goal(ball):
    with pytest.raises(RuntimeError, match="'Ball' is already thrown as its settings say"):
        ops.keep_throw()
    assert ball.plausible.body.aim == "THROW"


def test_the_arrow_edits_the_throw_that_was_found(ball):
    add_goal(ball, "PASS", (2, 0, 1))
    ops.solve()
    found = motion_of(ball).velocities[0]
    ops.edit_throw(offset=(-0.3, 0, 0.5))
    assert ball.plausible.body.velocity[:] == pytest.approx(
        found + np.array([-1.2, 0, 2]), abs=1e-4
    )
    ops.solve()
    assert not take_of(ball).misses
    assert motion_of(ball).velocities[0, 2] > found[2] + 0.8


def test_the_end_is_dragged_from_a_standstill(scene, lying):
    ops.solve()
    dragging = finish(start_dragging(scene, lying))
    for place in np.linspace(dragging.handle, (1.5, 1, 0.05), 12):
        dragging.move(place)
        dragging.improve()
    assert dragging.handle == pytest.approx(place, abs=0.02)
    assert finish(dragging.drop(place, True)) == []
    ops.bake()
    assert positions(lying, [72])[0] == pytest.approx(place, abs=0.006)


def add_skittle(name, y, kind=None):
    skittle = add_mesh(name, shapes.box((-0.03, -0.03, 0), (0.03, 0.03, 0.2)), (1, y, 0), "BODY")
    if kind:
        add_goal(skittle, kind)
    return skittle


def test_what_stands_still_is_not_waited_for_and_what_must_stay_is_not_aimed_at(scene, ball):
    scene.frame_end = 12
    for number, kind in enumerate(["STAY", "TOPPLE", "TOPPLE"]):
        add_skittle(f"Skittle {number}", 0.07 * number, kind)
    setup = on_rapier(setup_of(*(e for e in scene.objects if e.plausible.role == "BODY")))
    run, (index,) = simulate(setup), setup.aimed
    paths = {each: run.motion(0, each) for each in range(4)}
    course = Course.of(setup, index, goals_of(setup.bodies), paths)
    assert [e.path.positions[0, 1] for e in course.marks] == pytest.approx([0.105, 0.07, 0.14])
    assert not any(AccidentKind.AIM_DELAY in e.kinds for e in approaches(setup, index, course))


def test_a_slide_twirls_to_its_pose(scene):
    scene.plausible.engine, scene.frame_end = "RAPIER", 20
    add_floor()
    shape = shapes.box((-0.05, -0.04, 0), (0.05, 0.04, 0.03))
    box = aimed(add_mesh("Box", shape, role="BODY"))
    add_goal(box, "POSE", (0.6, 0, 0), tolerance=0.02).target.rotation_euler.z = 1.5
    ops.solve()
    throw = ThrowRecord.find(take_of(box), 0)
    assert (take_of(box).misses, throw.style) == ((), "Slide")
    assert throw.twist[:2] == pytest.approx([0, 0], abs=1e-6)


@pytest.mark.parametrize("height", [0.3, 1.2])
def test_what_lies_and_waits_stays_down_or_is_said_to_hover(lying, height):
    body = aimed(lying, "START").plausible.body
    body.use_release_frame, body.release_frame, body.limits.speed = True, 20, 3.2
    add_goal(lying, "PASS", (1.2 if height < 1 else 0.3, 0, height), tolerance=0.03)
    ops.solve()
    is_lifted = motion_of(lying).positions[0, 2] > 0.051
    assert not take_of(lying).misses
    assert is_lifted == (height > 1) == any("is lifted off" in e for e in take_of(lying).notes)


@pytest.mark.parametrize("frames", [14, 72])
def test_it_has_been_inside_for_a_while_or_is_said_to_be_passing(scene, ball, frames):
    scene.frame_end = frames
    region = add_mesh("Region", shapes.box((-0.1, -0.1, 0), (0.1, 0.1, 0.2)), (1.5, 0, 0))
    add_goal(ball, "INSIDE", target=region)
    ops.solve()
    assert not take_of(ball).misses
    assert any("still moves" in each for each in take_of(ball).notes) == (frames == 14)
    if frames == 72:
        assert abs(motion_of(ball).positions_at(2.4)[0] - 1.5) < 0.1


def test_a_slow_throw_from_high_up_is_a_drop(scene, ball):
    scene.frame_end, ball.location.z = 20, 2
    ball.plausible.body.velocity = (1, 0, 0)
    add_goal(ball, "PASS", (0.62, 0, 0.3))
    ops.solve()
    assert ThrowRecord.find(take_of(ball), 0).style == "Drop"


def test_the_thrower_shows_the_miss_of_what_it_is_thrown_at(scene, ball):
    scene.frame_end, ball.plausible.body.limits.speed = 3, 0
    add_skittle("Skittle", 0, "TOPPLE")
    ops.solve()
    assert state_of(scene, ball)[2][0].startswith("'Skittle' misses Topple")


def test_a_ball_in_a_selection_is_not_told_to_topple(ball):
    skittle = add_skittle("Skittle", 0)
    select(ball, skittle)
    ops.add_goal(kind="TOPPLE", to_selected=True)
    assert (len(ball.plausible.goals), len(skittle.plausible.goals)) == (0, 1)


def test_a_ghost_that_replaces_a_mark_is_named_and_so_is_the_cure_for_a_lost_one(scene):
    add_floor()
    skittle = add_skittle("Skittle", 0)
    goal = add_goal(skittle, "POSE", target=add_mesh("Mine", shapes.sphere(0.05, 8), (2, 0, 0)))
    with directing(scene) as director:
        director.seat(skittle)
    assert "in place of 'Mine'" in director.warnings[0]
    bpy.data.objects.remove(goal.target)
    with pytest.raises(RuntimeError, match="Seat the Ghost"):
        ops.solve()
