import bpy
import numpy as np
import pytest
from bpy import ops
from plausible.core.geometry import shapes
from plausible.core.model.records import InstancesRecord
from plausible.plausible_addon import verbs
from plausible.plausible_addon.systems.falling.examples import leaf_shape
from support.blender import add_ball, add_mesh, key, link, matrices, motion_of, positions, take_of
from support.ponds import add_pad, add_pond, add_stone, instances, surface


def height_at(points, place):
    return points[np.argsort(np.hypot(*(points[:, :2] - place[:2]).T))[:4], 2].mean()


def test_a_pad_bobs_and_tilts_and_no_wave_comes_through_it(scene):
    scene.frame_end = 40
    pond, _, pad = add_pond(resolution=48), add_stone(), add_pad(location=(0.5, 0, 0))
    flower = add_mesh("Flower", shapes.sphere(0.03, 8), (0, 0, 0.03), "COLLIDER")
    flower.parent, flower.plausible.floats = pad, True
    ops.plausible.bake()
    frames = np.arange(1, 40, 1.7)
    found = matrices(pad, frames)
    assert np.ptp(found[:, 2, 3]) > 0.004
    assert np.abs(found[:, 2, 0]).max() > 0.03
    for frame, matrix in zip(frames, found, strict=True):
        local = (surface(pond, frame) - matrix[:3, 3]) @ matrix[:3, :3]
        assert np.abs(local[np.hypot(*local[:, :2].T) < 0.15, 2]).max() < 0.001
    assert not flower.constraints
    assert verbs.check(scene) == []


def test_a_keyed_boat_keeps_its_keys_and_leaves_a_wake(scene):
    scene.frame_end = 30
    pond, boat = add_pond(), link("Boat")
    add_mesh("Hull", shapes.box((-0.15, -0.08, -0.05), (0.15, 0.08, 0.05))).parent = boat
    key(boat, "location", {1: (-0.6, 0, 0), 30: (0.4, 0, 0)})
    boat.plausible.floats, action, calm = True, boat.animation_data.action, positions(boat, [9, 25])
    ops.plausible.bake()
    rocked = positions(boat, [9, 25])
    assert np.ptp(surface(pond, 25)[:, 2]) > 0.01
    assert rocked[:, :2] == pytest.approx(calm[:, :2], abs=0.002)
    assert np.abs(rocked[:, 2]).max() > 1e-4
    assert (boat.animation_data.action, verbs.check(scene)) == (action, [])


def test_a_ball_plunges_and_floats_at_its_draught(scene):
    pond, ball = add_pond(), add_ball(radius=0.1, location=(0, 0, 0.5), velocity=(0, 0, 0))
    pond.plausible.water.damping = 4
    ball.plausible.floats, ball.plausible.mass = True, 1000 * 2 / 3 * np.pi * 0.1**3  # half under
    ops.plausible.bake()
    heights = positions(ball, range(1, 73))[:, 2]
    assert heights[:7] == pytest.approx(
        motion_of(ball).positions_at(np.arange(7) / 24)[:, 2], abs=1e-3
    )
    assert -0.2 < heights.min() < -0.05
    assert heights[-1] == pytest.approx(0, abs=0.01)
    assert np.ptp(surface(pond, 12)[:, 2]) > 0.03
    assert verbs.check(scene) == []


def test_a_leaf_rings_the_water_and_then_rides_it(scene):
    pond = add_pond(1.5, 48)
    leaf = add_mesh("Leaf", leaf_shape(0.1, 0.06), (0, 0, 0.3), "FALLER")
    ops.plausible.bake()
    assert np.ptp(surface(pond, 3)[:, 2]) == 0
    assert np.ptp(surface(pond, 36)[:, 2]) > 2e-4
    path = motion_of(leaf).positions.copy()
    add_stone(0.45, 0.45, first=36)
    ops.plausible.bake()
    places = positions(leaf, range(45, 72))
    water = [height_at(surface(pond, frame), at) for frame, at in enumerate(places, 45)]
    assert np.ptp(water) > 0.005
    assert np.corrcoef(water, places[:, 2])[0, 1] > 0.9
    assert (motion_of(leaf).positions == path).all()


def test_a_swarm_rides_it_too(scene):
    scene.frame_end = 60
    pond, _ = add_pond(resolution=40), add_stone(first=30)
    leaf = add_mesh("Leaf", leaf_shape(0.06, 0.04), (0, 0, 0.3), "FALLER")
    own = leaf.plausible.faller
    own.emitter, own.count, own.spread_frames = (
        add_mesh("Tree", shapes.ground(1), (0, 0, 0.2)),
        30,
        2,
    )
    ops.plausible.bake()
    player, water = bpy.data.objects["Leaf Swarm"], surface(pond, 52)
    rocked = instances(player, 52)
    assert (
        np.corrcoef([height_at(water, at) for at in rocked[:, :3, 3]], rocked[:, 2, 3])[0, 1] > 0.85
    )
    assert verbs.check(scene) == []
    verbs.clear(scene, [pond])
    calm = instances(player, 52)
    positions = InstancesRecord.of(take_of(leaf)).positions
    assert calm[:, 2, 3] == pytest.approx(positions[52, :, 2], abs=0.004)
    assert np.abs(calm - rocked)[:, 2, :2].max() > 0.03


def test_a_character_is_read_after_its_own_bake_and_floats(scene):
    ops.plausible.add_example(name="duck")
    duck, scene.frame_end = bpy.data.objects["Duck"], 24
    duck.plausible.goals.clear()
    duck.plausible.floats, pond = True, add_pond(3, location=(0, 0, 0.04))
    ops.plausible.bake()
    assert np.ptp(surface(pond, 24)[:, 2]) > 0.001
    assert (len(duck.constraints), verbs.check(scene)) == (1, [])
