import csv

import bpy
import numpy as np
import pytest
from bpy import ops
from plausible.core.geometry import shapes
from plausible.core.maths import rotations
from plausible.core.work import finish
from plausible.plausible_addon import verbs
from plausible.plausible_addon.host.session import session
from plausible.plausible_addon.storage.store import shelved
from plausible.plausible_addon.verbs import live
from support.blender import (
    add_ball,
    add_floor,
    add_goal,
    add_mesh,
    bake_errors,
    key,
    link,
    matrices,
    motion_of,
    positions,
    reopen,
    take_of,
)  # fmt: skip

pytestmark = pytest.mark.slow

FRAMES = np.arange(1, 73)


@pytest.fixture
def ball(scene):
    add_floor()
    ball = bpy.context.view_layer.objects.active = add_ball()
    ball.plausible.body.velocity_spread = 0.2
    ops.plausible.solve()
    return ball


def path(ball, frames=FRAMES):
    return motion_of(ball).positions_at((np.asarray(frames) - 1) / 24)


def test_pins_hold_while_other_parts_move(ball):
    first, second = path(ball, [12, 22]) + np.array([(0, 0.03, 0), (0, 0.03, 0)])
    ops.plausible.pin(frame=12, location=first)
    ops.plausible.pin(frame=22, location=second)
    end = path(ball, 72) + np.array([0.04, 0.04, 0])
    ops.plausible.drag(location=end)
    ops.plausible.bake()
    assert (
        np.linalg.norm(positions(ball, [12, 22, 72]) - [first, second, end], axis=1).max() < 0.0055
    )
    assert [goal.kind for goal in ball.plausible.goals] == ["PASS", "PASS", "REST"]


def test_a_conflict_names_both_goals(ball):
    place = path(ball, 20)
    add_goal(ball, "PASS", place).target.name = "Hoop"
    add_goal(ball, "AVOID", place, tolerance=0.2).target.name = "Vase"
    with pytest.raises(RuntimeError, match="'Ball' misses") as error:
        ops.plausible.bake()
    assert all(each in str(error.value) for each in ("conflicts with", "'Hoop'", "'Vase'"))


def test_a_mark_follows_the_collider_that_it_is_dropped_on(scene, ball):
    end = path(ball, 72) + np.array([0.05, 0, 0])
    ops.plausible.drag(location=end)
    scene.objects["Floor"].location.y = 0.1
    ops.plausible.bake()
    assert positions(ball, [72])[0] == pytest.approx(end + np.array([0, 0.1, 0]), abs=0.0055)


def test_a_mark_follows_a_bone(scene, ball):
    goal = add_goal(ball, "PASS", path(ball, 20), frame=20)
    ops.object.armature_add(location=(1, 1, 0))
    rig, bpy.context.view_layer.objects.active = bpy.context.object, ball
    key(rig.pose.bones[0], "location", {1: (0, 0, 0), 20: (0.05, 0, 0)})
    scene.frame_set(1)
    wanted = path(ball, 20) + np.array([0.05, 0, 0])
    ops.plausible.attach_mark(index=0, parent=rig.name, bone="Bone")
    ops.plausible.bake()
    assert positions(goal.target, [20])[0] == pytest.approx(wanted, abs=1e-5)
    assert np.linalg.norm(positions(ball, [20])[0] - wanted) < 0.0105


def test_several_different_takes_are_offered_picked_and_kept(scene, ball, tmp_path):
    end = path(ball, 72)
    add_goal(ball, "REST", end)
    ops.plausible.solve(takes=3)
    offered = [each.take for each in shelved(scene, ball).values()]
    scores = [each.plausibility.score for each in offered]
    assert len(offered) == 3
    assert scores == sorted(scores, reverse=True)
    paths = []
    for index in range(3):
        ops.plausible.pick_take(index=index)
        ops.plausible.bake()
        paths.append(positions(ball, FRAMES))
        assert take_of(ball).to_bytes() == offered[index].to_bytes()
        assert np.linalg.norm(paths[-1][-1] - end) < 0.0105
    assert min(np.abs(paths[i] - paths[i - 1]).max() for i in range(3)) > 0.04

    ops.plausible.keep_take()
    scene.plausible.seed = 5
    ops.plausible.solve(takes=2)
    scene.plausible.seed = 0
    scene = reopen(tmp_path / "shot.blend")
    ops.plausible.pick_take(index=0)
    assert len(scene.plausible.shelf) == 3
    assert take_of(scene.objects["Ball"]).to_bytes() == offered[2].to_bytes()


def test_the_start_is_kept_while_the_rest_is_rolled_again(ball):
    before, ends = path(ball), []
    ops.plausible.keep_until(frame=20)
    for _ in range(3):
        assert path(ball)[:20] == pytest.approx(before[:20], abs=1e-9)
        ends.append(path(ball, 72))
        ops.plausible.new_take()
    assert np.ptp([before[-1], *ends], axis=0).max() > 0.02
    kept = path(ball)
    ops.plausible.free()
    assert path(ball) == pytest.approx(kept)
    ops.plausible.new_take()
    assert np.abs(path(ball)[:20] - before[:20]).max() > 0.005


def test_bounces_are_fixed_one_by_one_and_freed_again(ball):
    def landings():
        return motion_of(ball).positions_at(motion_of(ball).events.times[:2])

    first = landings()[0] + np.array([0, 0.02, 0])
    ops.plausible.construct(location=first)
    second = landings()[1] + np.array([0, -0.02, 0])
    ops.plausible.construct(location=second)
    ops.plausible.new_take()
    assert landings() == pytest.approx(np.array([first, second]), abs=0.002)
    ops.plausible.step_back()
    ops.plausible.new_take()
    assert landings()[0] == pytest.approx(first, abs=0.002)
    assert np.linalg.norm(landings()[1] - second) > 0.004


def test_the_region_and_the_tree_are_drawn_only_on_request(scene, ball):
    finish(live.refresh(scene))
    assert not session.guides
    ball.plausible.body.show_region = True
    finish(live.refresh(scene))
    corners, _ = next(iter(session.guides.values()))[1].triangle_arrays
    assert np.linalg.norm(corners - path(ball, 72), axis=1).min() < 0.06
    assert corners[:, 2].max() < 0.01


def test_it_is_thrown_picked_up_and_thrown_again_without_a_pop(scene, ball):
    scene.frame_end, body = 150, ball.plausible.body
    rest = path(ball, 72) + np.array([0.03, 0.02, 0])
    hand = link("Hand")
    places = {
        1: (-0.4, 0, 0.6),
        13: (0, 0.05, 0.6),
        60: rest,
        70: rest,
        88: (0, 1, 0.5),
        100: (0.5, 1, 0.7),
    }
    key(hand, "location", places)
    ball.location, body.velocity = (0, 0, 0), (0, 0, 0)
    ball.constraints.new("CHILD_OF").target = hand
    ball.constraints[0].inverse_matrix.identity()
    ball.constraints[0].set_inverse_pending = False
    body.use_release_frame, body.release_frame, body.use_end_frame, body.end_frame = (
        True,
        13,
        True,
        70,
    )
    scene.frame_set(100)
    ops.plausible.add_throw()
    add_goal(ball, "PASS", (0.75, 1.02, 0.5), frame=106, tolerance=0.03)
    ops.plausible.bake()

    held = [1, 8, 12.9, 76.1, 90, 99.9]
    assert matrices(ball, held) == pytest.approx(matrices(hand, held), abs=1e-5)
    assert np.abs(positions(ball, [70, 71, 73]) - positions(hand, [70, 71, 73])).max() < 0.0021
    for frame in (13, 70, 76, 100):
        around = matrices(ball, [frame - 0.02, frame + 0.02])
        assert np.abs(around[0, :3, 3] - around[1, :3, 3]).max() < 0.004
        assert rotations.angle_between(*rotations.from_matrix(around[:, :3, :3])) < 0.02
    assert np.linalg.norm(positions(ball, [106])[0] - (0.75, 1.02, 0.5)) < 0.031
    assert positions(ball, [150])[0, 2] < 0.1
    assert verbs.check(scene) == []


def test_a_hand_back_that_cannot_be_met_is_a_miss(ball):
    ball.plausible.body.use_end_frame = True
    with pytest.raises(RuntimeError, match=r"'Ball' is .* from where your animation takes it back"):
        ops.plausible.bake()


def test_a_shifted_release_leaves_from_the_moving_hand(ball):
    key(ball, "location", {1: (0, 0, 0.6), 25: (1, 0, 0.6)})
    body = ball.plausible.body
    body.velocity, body.velocity_spread, body.release_window = (0, 0, 0), 0, 3
    body.use_release_frame, body.release_frame = True, 10
    add_goal(
        ball, "PASS", (15 / 24, 0, 0.6 - 0.5 * 9.81 * (4 / 24) ** 2), frame=16, tolerance=0.002
    )
    ops.plausible.bake()
    assert motion_of(ball).start * 24 + 1 == pytest.approx(12, abs=0.05)
    assert positions(ball, [11, 13])[:, 0] == pytest.approx([10 / 24, 12 / 24], abs=1e-3)


def test_a_paddle_hits_and_a_tilting_table_carries(scene):
    paddle = add_mesh("Paddle", shapes.box((-1, -1, -0.02), (1, 1, 0)), role="COLLIDER")
    ball = add_ball(velocity=(0, 0, 0))
    scene.plausible.variability, scene.frame_end = 0, 24
    key(paddle, "location", {1: (0, 0, 0), 25: (0, 0, 1)})
    ops.plausible.solve()
    motion = motion_of(ball)
    hit = (np.sqrt(1 + 2 * 9.81 * 0.55) - 1) / 9.81
    assert motion.events.times[0] == pytest.approx(hit, abs=1e-4)
    assert motion.velocities_at(hit + 1e-3)[2] == pytest.approx(
        1 + 0.64 * (1 + 9.81 * hit), abs=0.02
    )

    paddle.animation_data_clear()
    paddle.location, ball.location = (0, 0, 0), (0, 0, 0.05)
    key(paddle, "rotation_euler", {1: (0, 0, 0), 25: (0, 0.3, 0)})
    ops.plausible.bake()
    frames = np.arange(1, 24.1, 0.5)
    local = np.linalg.inv(matrices(paddle, frames)) @ matrices(ball, frames)
    assert local[:, 2, 3] == pytest.approx(0.05, abs=0.001)
    assert local[-1, 0, 3] > 0.15


def test_impacts_go_to_markers_and_a_csv(scene, ball, tmp_path):
    ball.name = "=Ball"
    scene.timeline_markers.new("Cut", frame=9)
    for _ in range(2):
        ops.plausible.mark_impacts(slowest=1.0)
    ops.plausible.export_impacts(filepath=str(tmp_path / "hits"))
    with (tmp_path / "hits.csv").open(encoding="utf-8-sig") as file:
        first, second, *_ = csv.DictReader(file)
    events = motion_of(ball).events
    frames = (events.times[events.speeds >= 1] * 24 + 1).round().tolist()
    assert [each.frame for each in scene.timeline_markers] == [9, *frames]
    assert (first["object"], first["hits"], first["strength"]) == ("'=Ball", "Floor", "1.0")
    assert [float(second[each]) for each in ("seconds", "x", "speed")] == pytest.approx(
        [events.times[1], events.points[1, 0], events.speeds[1]], abs=1e-4
    )


def test_impacts_are_retimed_on_to_frames_and_goals_still_hold(scene, ball):
    pin = path(ball, 14)
    add_goal(ball, "PASS", pin, frame=14, tolerance=0.001)
    before = motion_of(ball)
    scene.plausible.impacts_on_frames = True
    ops.plausible.bake()
    after = motion_of(ball)
    frames = after.events.times[:4] * 24 + 1
    assert frames == pytest.approx(frames.round(), abs=1e-6)
    assert np.abs(after.events.times - before.events.times).max() * 24 <= 0.5
    assert positions(ball, frames.round())[:, 2] == pytest.approx(0.05, abs=3e-4)
    assert positions(ball, [14])[0] == pytest.approx(pin, abs=0.001)
    assert rotations.angle_between(before.orientations[-1], after.orientations[-1]) < 0.02
    assert bake_errors(ball, np.arange(1, 72, 0.25))[0] < 5e-4


def test_the_camera_excuses_nothing_unless_asked(scene, ball):
    scene.camera = link("Camera", bpy.data.cameras.new("Camera"), (30, 0, 5))
    ops.plausible.solve()
    assert take_of(ball).notes == ()
    scene.plausible.use_camera = True
    ops.plausible.solve()
    assert "Only visually plausible" in take_of(ball).notes[0]


def test_a_new_body_leaves_a_baked_one_approved(scene, ball):
    ops.plausible.bake()
    before, other = positions(ball, FRAMES), add_ball("Other", location=(0, 5, 0.6))
    finish(live.refresh(scene))
    assert take_of(other).motions
    assert verbs.check(scene) == ["'Other' is not baked. Bake it."]
    assert (positions(ball, FRAMES) == before).all()
