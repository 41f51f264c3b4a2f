import bpy
import numpy as np
import plausible
import pytest
from bpy import ops
from plausible.core.falling.records import FallRecord
from plausible.core.geometry import shapes
from plausible.core.maths import rotations
from plausible.core.model.records import InstancesRecord
from plausible.plausible_addon import verbs
from plausible.plausible_addon.systems.falling.examples import EXAMPLES, leaf_shape
from plausible.plausible_addon.systems.falling.panels import diagram
from support.blender import (
    add_floor,
    add_mesh,
    bake_errors,
    key,
    link,
    matrices,
    motion_of,
    positions,
    take_of,
)

LEAF = leaf_shape(0.1, 0.06)


def add_leaf(turn=(0, 0, 0), location=(0, 0, 1.5)):
    vertices = rotations.rotate(rotations.from_turn(np.array(turn, dtype=float)), LEAF[0])
    return add_mesh("Leaf", (vertices, LEAF[1]), location, "FALLER")


def corners(obj, frames):
    local = np.array([(*each.co, 1) for each in obj.data.vertices])
    return (matrices(obj, frames) @ local.T)[:, :3].transpose(0, 2, 1)


def swarm_at(frame):
    bpy.context.scene.frame_set(int(frame), subframe=frame % 1)
    instances = bpy.context.evaluated_depsgraph_get().object_instances
    return np.array(
        [
            each.matrix_world.copy()
            for each in instances
            if each.is_instance and "Swarm" in each.parent.name
        ]
    )


def test_the_role_is_all_the_set_up_that_it_needs():
    add_floor()
    leaf = add_leaf()
    ops.plausible.bake()
    frames = np.arange(1, 72, 0.25)
    assert corners(leaf, frames)[..., 2].min() > -0.0005
    assert corners(leaf, [72])[..., 2].max() < 0.007
    assert bake_errors(leaf, frames) < (0.0005, 1)


@pytest.mark.parametrize("turn", [(np.pi / 2, 0, 0), (0, np.pi / 2, 0), (0.4, 1.0, 2.0)])
def test_a_leaf_modelled_any_way_up_falls_as_a_flat_one(turn):
    add_floor()
    ends = []
    for each in ((0, 0, 0), turn):
        leaf = add_leaf(each)
        ops.plausible.bake()
        motion = motion_of(leaf)
        ends.append(motion.positions_at([0.5, 1.0, 1.4]) - motion.positions[0])
        assert corners(leaf, [72])[..., 2].max() < 0.007
        ops.plausible.clear()
        bpy.data.objects.remove(leaf)
    assert ends[1] == pytest.approx(ends[0], abs=0.01)


def test_its_mass_wins_over_its_weight_and_too_much_is_refused():
    leaf = add_leaf()
    ops.plausible.solve()
    speed = FallRecord.of(take_of(leaf)).numbers[2]
    leaf.plausible.mass = 0.0001
    ops.plausible.solve()
    assert FallRecord.of(take_of(leaf)).numbers[2] < 0.7 * speed
    leaf.plausible.mass = 1.0
    with pytest.raises(RuntimeError, match=r"'Leaf' is too thick and heavy.*Body"):
        ops.plausible.solve()


def test_the_scenes_wind_blows_it_even_when_keyed(scene):
    leaf = add_leaf()
    ops.plausible.solve()
    still = motion_of(leaf).positions_at([1.0, 2.9])
    ops.object.effector_add(type="WIND", rotation=(0, np.pi / 2, 0))
    key(bpy.context.object.field, "strength", {31: 0.0, 55: 2.0})
    ops.plausible.solve()
    assert (motion_of(leaf).positions_at([1.0, 2.9]) - still)[:, 0] == pytest.approx(
        [0, 2.3 - 2 * 0.082],
        abs=0.02,  # it lags the wind by U0 / g
    )


def test_it_lands_on_water():
    add_mesh("Pond", shapes.ground(20), (0, 0, 0.5), "WATER")
    leaf = add_leaf()
    ops.plausible.solve()
    assert motion_of(leaf).positions[-1, 2] == pytest.approx(0.5, abs=0.005)


def test_drag_leaves_it_on_the_mark():
    add_floor()
    leaf = bpy.context.view_layer.objects.active = add_leaf()
    ops.plausible.drag(location=(0.2, 0.1, 0))
    ops.plausible.bake()
    assert corners(leaf, [72])[0].mean(axis=0) == pytest.approx((0.2, 0.1, 0), abs=0.012)


@pytest.mark.parametrize("source", ["SURFACE", "VERTICES", "INSTANCES"])
def test_a_swarm_bakes_to_instances_that_play_without_the_addon(scene, source, tmp_path):
    add_floor()
    leaf, tree = add_leaf(), add_mesh("Tree", shapes.ground(1, 9), (0, 0, 1))
    tree.instance_type, link("Twig", bpy.data.meshes.new("Twig")).parent = "VERTS", tree
    leaf.scale, own = (2, 2, 2), leaf.plausible.faller
    own.emitter, own.source, own.count, own.spread_frames = tree, source, 60, 10
    ops.plausible.bake()
    swarm, pivot = InstancesRecord.of(take_of(leaf)), take_of(leaf).pivot(0) / 2
    assert np.ptp(FallRecord.of(take_of(leaf)).releases) > 0.3
    assert verbs.check(scene) == []
    ops.wm.save_as_mainfile(filepath=str(tmp_path / "swarm.blend"))
    plausible.unregister()
    try:
        ops.wm.open_mainfile(filepath=str(tmp_path / "swarm.blend"), use_scripts=False)
        late, middle, early = (swarm_at(frame) for frame in (72, 20.5, 20))
    finally:
        plausible.register()
    centres = [(each @ np.append(pivot, 1))[:, :3] for each in (late, middle, early)]
    assert centres[2] == pytest.approx(swarm.positions[20], abs=1e-5)
    assert early[:, :3, :3] == pytest.approx(
        2 * rotations.to_matrix(swarm.orientations[20]), abs=1e-4
    )
    assert centres[1] == pytest.approx(swarm.positions[20:22].mean(axis=0), abs=0.003)
    assert centres[0][:, 2].max() < 0.012
    ops.wm.open_mainfile(filepath=str(tmp_path / "swarm.blend"))
    ops.plausible.clear()
    assert not (
        bpy.data.node_groups
        or "Leaf Swarm" in bpy.data.objects
        or bpy.data.objects["Leaf"].hide_render
    )


def test_leaves_end_as_they_are_arranged(scene):
    add_floor()
    ops.object.effector_add(type="TURBULENCE")
    bpy.context.object.field.strength = 0.2
    bpy.context.object.field.seed = 19  # with which a leaf needs several tries
    one, many, word = (
        add_leaf(location=(3, 0, 0)),
        add_leaf(),
        add_mesh("Word", shapes.ground(1, 5)),
    )
    one.rotation_euler.z, many.plausible.faller.emitter, many.plausible.faller.source = (
        1.0,
        word,
        "VERTICES",
    )
    many.plausible.faller.spread_frames = 10
    wanted = corners(one, [1])
    for each in (one, many):
        each.plausible.faller.arranged, each.plausible.faller.fall_height = True, 1.2
    ops.plausible.bake()
    assert corners(one, [72]) == pytest.approx(wanted, abs=0.012)
    assert positions(one, [1])[0, 2] == pytest.approx(1.2, abs=0.01)
    assert InstancesRecord.of(take_of(many)).positions[72] == pytest.approx(
        shapes.ground(1, 5)[0], abs=0.02
    )


@pytest.mark.slow
def test_the_leaf_stops_in_the_hand_on_frame_120(scene):
    ops.plausible.add_example(name="leaf_in_hand")
    leaf = scene.objects["Leaf"]
    for seed in range(4):
        scene.plausible.seed = seed
        ops.plausible.bake()
        before, then, last = corners(leaf, [116, 120.5, 140])
        assert then.mean(axis=0) == pytest.approx((0.25, 0, 1.1), abs=0.022)
        assert np.abs(then - last).max() < 0.0005 < np.abs(before - last).max()


@pytest.mark.slow
@pytest.mark.parametrize("name", sorted(set(EXAMPLES) - {"leaf_in_hand"}))
def test_every_example_bakes(scene, name):
    ops.plausible.add_example(name=name)
    ops.plausible.bake()
    assert verbs.check(scene) == []


def test_the_diagram_marks_the_point():
    rows, columns = (diagram(1000.0, 0.0178)[..., :3] == 1).all(axis=2).nonzero()
    assert (rows.mean(), columns.mean()) == pytest.approx((79.5, 79.5), abs=1)
