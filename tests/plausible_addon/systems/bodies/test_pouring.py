import bpy
import numpy as np
import pytest
from plausible.core.bodies.simulate import simulate
from plausible.core.geometry import shapes
from plausible.core.model.variations import Worlds
from plausible.core.work import finish
from plausible.plausible_addon import verbs
from plausible.plausible_addon.host.session import session
from plausible.plausible_addon.storage.store import stored_take
from plausible.plausible_addon.verbs import live
from support.blender import add_floor, add_goal, add_mesh, key, reopen, take_of
from support.engines import on_rapier
from support.figures import setup_of
from support.pours import add_poured, select, shown_copies


@pytest.fixture(autouse=True)
def floor(scene):
    scene.frame_end = 16
    return add_floor()


def sizes_of(matrices):
    return np.linalg.norm(matrices[:, :3, 0], axis=1)


def starts_of(obj):
    return np.array([each.positions[0] for each in take_of(obj).motions])


def blocks():
    kinds = ("objects", "meshes", "actions", "node_groups", "collections", "materials")
    return {kind: sorted(getattr(bpy.data, kind).keys()) for kind in kinds}


@pytest.mark.parametrize("form", ["INSTANCES", "OBJECTS"])
def test_copies_appear_in_turn_keep_apart_and_go_with_clear(scene, tmp_path, form):
    add_poured().plausible.body.pour.bake_as = form
    before = blocks()
    bpy.ops.plausible.bake()
    scene = reopen(tmp_path / "pour.blend")
    assert verbs.check(scene) == []
    counts = []
    for frame in range(1, 17):
        matrices, _ = shown_copies(frame)
        places, radii = matrices[:, :3, 3], 0.03 * sizes_of(matrices)
        gaps = np.linalg.norm(places[:, None] - places, axis=2) - radii[:, None] - radii
        assert (gaps + np.eye(len(gaps)) > -0.001).all()
        assert (places[:, 2] > radii - 0.001).all()
        counts.append(len(matrices))
    assert counts == sorted(counts)
    assert (counts[0], counts[-1]) == (0, 24)
    assert 9 <= counts[4] <= 12
    assert 0.15 < np.ptp(sizes_of(matrices)) < 0.301
    ends = [each.positions_at(16 / 24 - 1 / 24) for each in take_of(scene.objects["Sweet"]).motions]
    assert np.sort(places, axis=0) == pytest.approx(np.sort(ends, axis=0), abs=1e-5)
    assert scene.objects["Sweet"].hide_render
    bpy.ops.plausible.clear()
    assert blocks() == before
    assert not scene.objects["Sweet"].hide_render


def test_several_objects_share_a_moving_emitter_and_knock_another_body(scene):
    sheet = add_mesh("Sheet", shapes.ground(0.3))
    key(sheet, "location", {1: (0, 0, 0.3), 25: (0.5, 0, 0.3)})
    ball = add_poured(count=12, emitter=sheet)
    add_poured("Cube", shapes.box([-0.02] * 3, [0.02] * 3), 12, emitter=sheet)
    board = add_mesh("Board", shapes.box((-1, -1, 0), (1, 1, 0.05)), role="BODY")
    board.plausible.mass = 20
    bpy.ops.plausible.bake()
    members = stored_take(scene, ball).members
    for obj, motion in zip(members, take_of(ball).motions, strict=True):
        if obj != board:
            assert np.abs(motion.positions[0] - (0.5 * motion.start, 0, 0.3)).max() < 0.151
            assert motion.positions[0, 2] == pytest.approx(0.3)
            assert motion.velocities[0, 0] == pytest.approx(0.5, abs=0.1)
    assert shown_copies(16)[0][:, 2, 3].min() > 0.05 + 0.015


def test_a_volume_is_filled_but_not_where_the_set_is(scene):
    scene.unit_settings.scale_length = 0.5
    ring = shapes.lathe([(0.4, 0), (0.8, 0), (0.8, 0.3), (0.4, 0.3), (0.4, 0)])
    obj = add_poured(count=40, frames=0, emitter=add_mesh("Ring", ring, (0, 0, 0.2)))
    obj.scale, obj.plausible.body.pour.source = (2, 2, 2), "VOLUME"
    add_mesh("Block", shapes.box((0, -1, 0), (1, 1, 0.55)), role="COLLIDER")
    bpy.ops.plausible.solve()
    starts = starts_of(obj) / 0.5
    assert (np.abs(np.hypot(*starts[:, :2].T) - 0.6) < 0.201).all()
    assert (np.abs(starts[:, 2] - 0.35) < 0.151).all()
    assert starts[:, 0].max() < -0.05
    assert not take_of(obj).misses


def test_copies_of_a_body_with_parts_and_modifiers_look_like_it(scene):
    obj = add_poured(shape=shapes.box([-0.02] * 3, [0.02] * 3), count=4)
    obj.modifiers.new("Bevel", "BEVEL").width = 0.002
    part = add_mesh("Knob", shapes.box([-0.01] * 3, [0.01] * 3), (0.03, 0, 0))
    part.parent, obj.plausible.body.pour.bake_as = obj, "OBJECTS"
    bpy.ops.plausible.bake()
    assert verbs.check(scene) == []
    assert part.hide_render
    corners = np.array([each.co for each in scene.objects["Sweet 1"].data.vertices])
    assert len(corners) > 16
    assert np.ptp(corners, axis=0) == pytest.approx((0.06, 0.04, 0.04), abs=1e-5)
    bpy.ops.plausible.clear()
    assert not part.hide_render


def test_the_button_sets_up_a_pour_that_bakes(scene):
    cube = add_mesh("Cube", shapes.box([-1] * 3, [1] * 3), (0, 0, 1), "BODY")
    select(cube)
    bpy.ops.plausible.add_pour(count=10)
    bpy.ops.plausible.bake()
    assert len(shown_copies(16)[0]) == 10


@pytest.mark.parametrize(
    ("change", "sentence"),
    [
        (
            lambda o, p: setattr(p, "count", 1000),
            "'Spout' has no room for more of 'Sweet' on frame",
        ),
        (lambda o, p: setattr(p, "spread_frames", 30), "'Sweet' pours until frame 31"),
        (lambda o, p: setattr(p, "emitter", o), "'Sweet' pours from nothing"),
        (lambda o, p: add_goal(o, "REST", (0, 0, 0)), "'Sweet' is poured, so it cannot have goals"),
        (lambda o, p: setattr(bpy.context.scene.plausible, "engine", "EXACT"), "needs Rapier"),
    ],
)
def test_a_pour_that_cannot_be_is_refused(scene, change, sentence):
    obj = add_poured(frames=1)
    change(obj, obj.plausible.body.pour)
    with pytest.raises(RuntimeError, match=sentence):
        bpy.ops.plausible.bake()
    assert not (scene.plausible.takes or obj.hide_render)


def test_auto_solve_leaves_a_large_pour_to_the_button(scene):
    obj = add_poured(count=400)
    finish(live.refresh(scene))
    assert stored_take(scene, obj) is None
    assert obj.session_uid in session.stale
    assert not session.problems


def test_each_world_of_a_search_pours_as_it_would_alone():
    obj = add_poured(count=8, frames=2)
    obj.plausible.body.pour.emitter.empty_display_size = 0.05  # so that some have to wait
    obj.plausible.body.velocity_spread = 0.5
    setup, worlds = on_rapier(setup_of(obj)), Worlds.random(3)
    together = simulate(setup, worlds)
    for world in range(3):
        alone = simulate(setup, worlds[np.array([world])])
        assert together.positions[world] == pytest.approx(alone.positions[0], abs=1e-6)
    assert np.ptp([together.motion(each, 7).start for each in range(3)]) > 0
