"""Join as Chain, Hold Together and Adopt Rigid Bodies."""

import bpy
import numpy as np
import pytest
from plausible.core.geometry import shapes
from support.blender import add_ball, add_floor, add_mesh, key, positions
from support.joints import add_joint, add_rigid

pytest.importorskip("rapier3d")
ops = bpy.ops.plausible


def add_box(name, half, place, role=None):
    half = np.broadcast_to(half, 3)
    return add_mesh(name, shapes.box(-half, half), place, role)


def select(objects):
    for each in bpy.context.scene.objects:
        each.select_set(each in objects)


def paths(objects, last):
    """(frames, objects, 3), from the first frame."""
    return np.stack([positions(each, range(1, last + 1)) for each in objects], axis=1)


def joints():
    return [each for each in bpy.context.scene.objects if each.rigid_body_constraint]


@pytest.fixture
def block():
    """Eight cubes in one, a metre up."""
    places = np.indices((2, 2, 2)).reshape(3, -1).T * 0.1 + (0, 0, 1.05)
    shards = [add_box("Shard", 0.05, each) for each in places]
    add_floor(4)
    select(shards)
    return shards


def test_a_chain_hangs_from_a_beam_whatever_its_links_are_called(scene):
    beam = add_box("Beam", (0.05, 1, 0.05), (-0.05, 0.7, 2), "COLLIDER")
    links = [
        add_box(name, (0.09, 0.02, 0.02), (0.1 + 0.2 * i, 0, 2)) for i, name in enumerate("CAEBD")
    ]
    select([beam, *links])
    ops.join_as_chain()
    assert sorted(each.location.x for each in joints()) == pytest.approx(
        np.arange(5) * 0.2, abs=1e-6
    )
    scene.frame_end = 24
    ops.bake()
    found = paths(links, 24)
    assert found[:, -1, 2].min() == pytest.approx(1.1, abs=0.05)
    assert np.linalg.norm(np.diff(found, axis=1), axis=2).max() < 0.201
    with pytest.raises(RuntimeError, match="joined already"):
        ops.join_as_chain()


@pytest.mark.parametrize("mass", [0.01, 100])
@pytest.mark.parametrize(("drop", "breaks"), [(0.002, False), (1.0, True)])
def test_glue_holds_until_a_hard_landing_whatever_the_mass(scene, block, mass, drop, breaks):
    tilt = np.radians(20) * breaks
    bpy.data.objects["Floor"].rotation_euler = (tilt, tilt, 0)
    for each in block:
        each.location.z -= 1 - drop
        each.plausible.mass, each.plausible.body.spin_spread = mass, 3
    ops.hold_together()
    scene.frame_end = 24
    ops.bake()
    found = paths(block, 24)
    spacings = np.linalg.norm(found[:, :, None] - found[:, None], axis=3)
    changes = np.abs(spacings - spacings[0]).max(axis=(1, 2))
    assert changes[:9].max() < 1e-3
    assert changes[-1] > 0.05 if breaks else changes[-1] < 1e-3


def test_touching_shards_fall_as_one_without_glue(scene, block):
    bpy.context.view_layer.objects.active = block[0]
    ops.apply_preset(name="box")
    scene.frame_end = 20
    ops.bake()
    found = paths(block, 10)
    assert np.ptp(found - found[0], axis=1).max() < 5e-4
    assert np.abs(found[-1] - found[0])[:, :2].max() > 1e-3


def test_what_cannot_be_joined_changes_nothing(scene):
    apart = [add_box("Shard", 0.05, (x, 0, 0)) for x in (0, 1)]
    select(apart)
    with pytest.raises(RuntimeError, match="'Shard' touches nothing"):
        ops.hold_together()
    with pytest.raises(RuntimeError, match="has no rigid bodies"):
        ops.adopt_rigid_bodies()
    assert (scene.rigidbody_world, apart[0].plausible.role) == (None, "NONE")


def test_an_adopted_scene_plays_as_it_did_in_blender(scene):
    floor = add_rigid("Floor", (8, 8, 1), (0, 0, -0.5), "PASSIVE")
    crate, paddle = add_rigid("Crate", 0.4, mass=7), add_rigid("Paddle", 0.2, (0, 3, 1))
    crate.rigid_body.friction, paddle.rigid_body.kinematic = 0.9, True
    key(crate, "location", {1: (-2, 0, 0.21), 13: (-1, 0, 0.21), 25: (0, 0, 0.21)})
    key(crate.rigid_body, "kinematic", {1: True, 14: False}, "CONSTANT")
    bob = add_rigid("Bob", 0.2, (1, -2, 2))
    add_joint("POINT", floor, bob, (0, -2, 2))
    scene.frame_end, scene.plausible.variability = 36, 0
    theirs = paths([crate, bob], 36)
    assert ops.adopt_rigid_bodies() == {"FINISHED"}
    assert [each.plausible.role for each in (floor, paddle, crate)] == [
        "COLLIDER",
        "COLLIDER",
        "BODY",
    ]
    assert (crate.plausible.mass, crate.plausible.body.release_frame) == (7, 13)
    ops.bake()
    assert np.abs(paths([crate, bob], 36) - theirs).max() < 0.07


@pytest.mark.parametrize("count", [1, 3])
def test_what_starts_deactivated_waits_in_the_air_until_it_is_hit(scene, count):
    waiting = [add_rigid("Target", 0.2, (0, 0, 1 + 0.2 * each), mass=0.2) for each in range(count)]
    for each in waiting:
        each.rigid_body.use_deactivation = each.rigid_body.use_start_deactivated = True
    add_ball(location=(-2, 0, 1), velocity=(4, 0, 2.3))
    ops.adopt_rigid_bodies()
    scene.frame_end = 30
    ops.bake()
    found = paths(waiting, 30)
    assert np.abs(found[:11] - found[0]).max() < 1e-5
    assert (found[-1, :, 2] < found[0, :, 2] - 0.5).all()


@pytest.mark.parametrize("verb", ["adopt_rigid_bodies", "hold_together", "join_as_chain"])
def test_each_can_be_undone(verb):
    select([add_rigid(name, 0.2, (x, 0, 1)) for name, x in (("A", 0), ("B", 0.2))])
    bpy.ops.ed.undo_push()
    getattr(ops, verb)("EXEC_DEFAULT", True)
    assert bpy.data.objects["A"].plausible.role == "BODY"
    bpy.ops.ed.undo()
    assert bpy.data.objects["A"].plausible.role == "NONE"
    assert bpy.context.scene.rigidbody_world.enabled
    assert not joints()
