"""A Speed for one take, and a bounce on a frame."""

import bpy
import numpy as np
import pytest
from plausible.core.bodies.directing.apexes import apexes_of, change_before
from plausible.core.geometry import shapes
from plausible.core.work import finish
from plausible.plausible_addon.systems.bodies.directing import bounce_timing
from support.blender import (
    add_ball,
    add_floor,
    add_goal,
    add_mesh,
    key,
    motion_of,
    positions,
    take_of,
)

ops = bpy.ops.plausible


def active(obj):
    bpy.context.view_layer.objects.active = obj
    return obj


def bounce_frames(obj):
    events = motion_of(obj).events
    return 1 + bpy.context.scene.render.fps * events.times[events.speeds >= 0.25]


@pytest.mark.parametrize("speed", [0.5, 1.25])
def test_speed_retimes_one_take_about_its_release(speed):
    add_floor()
    ball, other = add_ball(), add_ball("Other", location=(0, 3, 1))
    body = ball.plausible.body
    body.use_release_frame, body.release_frame, body.velocity_spread = True, 10, 0.2
    body.spin = (3, 9, 1)
    ops.bake()
    frames = np.arange(0, 40, 0.7)
    before, theirs = positions(ball, 10 + frames * speed), positions(other, 1 + frames)
    body.speed = speed
    ops.bake()
    assert positions(ball, 10 + frames) == pytest.approx(before, abs=0.001)
    assert positions(other, 1 + frames) == pytest.approx(theirs, abs=1e-6)
    assert f"{speed} times its real speed" in " ".join(take_of(ball).notes)
    assert not take_of(other).notes


def test_a_faster_ball_meets_a_lift_where_that_is_and_a_goal_on_its_frame():
    lift = add_mesh("Lift", shapes.box((-3, -3, -0.1), (3, 3, 0)), role="COLLIDER")
    key(lift, "location", {1: (0, 0, 0), 73: (0, 0, 1.5)})
    ball = add_ball(location=(0, 0, 1), velocity=(0.5, 0, 0))
    ball.plausible.body.speed, ball.plausible.body.velocity_spread = 1.5, 0.3
    add_goal(ball, "PASS", (0.14, 0.01, 1 - 9.81 * 0.25**2 / 2), frame=5, tolerance=0.002)
    ops.bake()
    assert positions(ball, [5])[0, :2] == pytest.approx((0.14, 0.01), abs=0.002)
    frames = bounce_frames(ball)
    assert (positions(ball, frames) - positions(lift, frames))[:, 2] == pytest.approx(
        0.05, abs=1e-3
    )


@pytest.mark.parametrize("speeds", [(1.2, 1), (0.8, 1), (1.2, 1.5)])
def test_bodies_that_meet_need_the_same_speed(speeds):
    add_floor()
    balls = [
        add_ball(f"Ball {x}", location=(x, 0, 0.05), velocity=(-6 * x, 0, 0)) for x in (-0.3, 0.3)
    ]
    for ball, speed in zip(balls, speeds, strict=True):
        ball.plausible.body.speed = speed
    with pytest.raises(RuntimeError, match=r"meets 'Ball.*another Speed"):
        ops.bake()
    balls[1].plausible.body.speed = speeds[0]
    ops.bake()
    assert take_of(balls[0]) is take_of(balls[1])


def test_a_speed_is_refused_where_it_cannot_hold():
    add_floor()
    ball, poured = add_ball(), add_ball("Poured", location=(2, 0, 1))
    poured.plausible.body.pour.emitter = add_mesh("Chute", shapes.box((2, 0, 1), (3, 1, 2)))
    poured.plausible.body.pour.count, ball.plausible.body.speed = 1, 1.2
    with pytest.raises(RuntimeError, match="'Ball' has a Speed, and could meet 'Poured'"):
        ops.solve()


def test_keeping_a_found_throw_keeps_its_path_at_any_speed():
    add_floor()
    ball = active(add_ball(velocity=(0, 0, 0)))
    ball.plausible.body.speed, ball.plausible.body.aim = 1.5, "THROW"
    add_goal(ball, "PASS", (1, 0, 1), frame=9)
    ops.solve()
    before = motion_of(ball).positions_at([0.1, 0.3])
    ops.keep_throw()
    assert motion_of(ball).positions_at([0.1, 0.3]) == pytest.approx(before, abs=1e-4)


@pytest.mark.parametrize("fps", [24, 60])
def test_a_bounce_is_put_on_a_frame_by_the_release(scene, fps):
    scene.render.fps = fps
    add_floor()
    ball = active(add_ball())
    ball.plausible.body.release_window = 8
    ops.solve()
    for frame in round(bounce_frames(ball)[1]) + np.array([2, 3]):
        ops.time_bounce(bounce=2, frame=frame)
        assert bounce_frames(ball)[1] == pytest.approx(frame, abs=0.2)
    assert [(each.kind, each.count) for each in ball.plausible.goals] == [("IMPACT", 2)]
    ops.bake()
    assert positions(ball, [frame])[0, 2] == pytest.approx(0.05, abs=0.02)


@pytest.fixture
def thrown():
    add_floor()
    ball = active(add_ball())
    ball.plausible.body.velocity_spread, ball.plausible.surface.restitution_spread = 0.1, 0.03
    ops.solve()
    return ball


def assert_same_path_later(ball, before):
    after, times = motion_of(ball), np.linspace(0, 1.5, 60)
    assert after.positions_at(after.start + times) == pytest.approx(
        before.positions_at(before.start + times), abs=1e-6
    )


@pytest.mark.parametrize("variability", [0.5, 2])
def test_a_bounce_moves_at_once_and_the_path_stays(scene, thrown, variability):
    scene.plausible.variability = variability
    ops.solve()
    before = motion_of(thrown)
    for frame in round(bounce_frames(thrown)[1]) + np.array([2, 3, 9, -3]):
        ops.time_bounce(bounce=2, frame=frame)
        assert not take_of(thrown).misses
        assert bounce_frames(thrown)[1] == pytest.approx(frame, abs=1e-3)
        assert_same_path_later(thrown, before)


def test_it_says_when_it_raises_give_or_take(scene, thrown):
    (note,) = finish(bounce_timing.time_bounce(scene, thrown, 1, 5))
    assert "before the shot starts" in note
    assert f"raised to {thrown.plausible.body.release_window:g}" in note
    (note,) = finish(bounce_timing.time_bounce(scene, thrown, 1, 4))
    assert note.endswith("before the shot starts.")


def test_a_typed_frame_that_is_missed_keeps_the_path_and_so_does_its_cure(thrown):
    before = motion_of(thrown)
    goal = thrown.plausible.goals.add()
    goal.kind, goal.count, goal.frame = "IMPACT", 1, 14
    ops.solve()
    (miss,) = take_of(thrown).misses
    assert "Give or Take" in miss.advice
    assert_same_path_later(thrown, before)
    ops.apply_cure()
    assert not take_of(thrown).misses
    assert bounce_frames(thrown)[0] == pytest.approx(14, abs=0.2)
    assert_same_path_later(thrown, before)


@pytest.mark.usefixtures("no_cures")
@pytest.mark.slow
def test_the_release_stays_if_moving_it_would_spoil_another_goal(thrown):
    add_goal(thrown, "PASS", motion_of(thrown).positions_at(4 / 24), frame=5, tolerance=0.002)
    ops.time_bounce(bounce=1, frame=14)
    assert thrown.plausible.body.release_window == 0
    assert [each.goal for each in take_of(thrown).misses] == [1]


@pytest.mark.slow
def test_the_cure_for_a_height_keeps_the_bounces_before_it(thrown):
    before = motion_of(thrown)
    apex = apexes_of(before, np.array([0.0, 0.0, 1.0]))[1]
    add_goal(thrown, "HEIGHT", (0, 0, apex.place[2] + 0.45 * apex.rise), count=2, tolerance=0.001)
    ops.solve()
    assert "Bounce Spread" in take_of(thrown).misses[0].advice
    ops.apply_cure()
    assert not take_of(thrown).misses
    assert change_before(before, motion_of(thrown), 2) < 1e-6


def test_a_new_goal_starts_on_the_nearest_bounce_and_a_bad_frame_changes_nothing(scene):
    add_floor()
    ball = active(add_ball())
    ops.solve()
    scene.frame_current = 18
    ops.add_goal(kind="IMPACT")
    with pytest.raises(RuntimeError, match="after the shot's end"):
        ops.time_bounce(bounce=2, frame=500)
    assert [(each.count, each.frame) for each in ball.plausible.goals] == [(2, 19)]
