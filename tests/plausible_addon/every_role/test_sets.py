"""Colliders, and other roles."""

import bpy
import numpy as np
import pytest
from mathutils import Matrix
from plausible.core.work import finish
from plausible.plausible_addon import verbs
from plausible.plausible_addon.baking.nodes import Nodes
from plausible.plausible_addon.host.session import session
from plausible.plausible_addon.verbs import live
from support.blender import add_floor, link
from support.roles import MODELS, add_model, cast, looks, start

ops = bpy.ops.plausible


def test_a_moved_collider_makes_it_stale_unless_it_is_locked(role, thing, same):
    scene = bpy.context.scene
    cast(thing, role)
    ops.bake()
    scene.objects["Floor"].location.z = -0.01
    assert "stale" in verbs.check(scene)[0]
    thing.plausible.locked = True
    ops.new_take()
    ops.bake()
    same(thing)


def test_one_bake_does_every_role_at_once():
    start()
    for index, role in enumerate(MODELS):
        cast(add_model(role, role), role).location.x = 1.2 * index - 3
    ops.bake()
    assert verbs.check(bpy.context.scene) == []
    for role in MODELS:
        first, last = looks(bpy.data.objects[role], [1, 30])
        assert np.abs(first - last).max() > 0.001


def as_modifier_result(floor, _folder):
    floor.data.transform(Matrix.Translation((0, 0, -1)))
    floor.modifiers.new("Lift", "DISPLACE").mid_level = 0
    return floor


def as_curve(_floor, _folder):
    curve = bpy.data.curves.new("Outline", "CURVE")
    curve.dimensions, curve.fill_mode = "2D", "BOTH"
    spline = curve.splines.new("POLY")
    spline.points.add(3)
    spline.points.foreach_set("co", [-4, -4, 0, 1, 4, -4, 0, 1, 4, 4, 0, 1, -4, 4, 0, 1])
    spline.use_cyclic_u = True
    return link("Ground", curve)


def as_collection_instance(floor, _folder):
    ground = link("Ground")
    ground.instance_type, ground.instance_collection = "COLLECTION", bpy.data.collections.new("Set")
    ground.instance_collection.objects.link(floor)
    return ground


def as_node_instance(floor, _folder):
    ground = link("Ground", bpy.data.meshes.new("Nothing"))
    nodes = Nodes(bpy.data.node_groups.new("Set", "GeometryNodeTree"))
    nodes.geometry_in()
    instance = nodes.add("GeometryNodeGeometryToInstance", nodes.geometry_of(floor))[0]
    nodes.add("NodeGroupOutput", instance)
    ground.modifiers.new("Set", "NODES").node_group = nodes.tree
    return ground


def as_linked_data(floor, folder):
    bpy.data.libraries.write(str(folder / "set.blend"), {floor.data})
    with bpy.data.libraries.load(str(folder / "set.blend"), link=True) as (_, loaded):
        loaded.meshes = ["Floor"]
    return link("Ground", loaded.meshes[0])


@pytest.mark.parametrize(
    "make", [as_modifier_result, as_curve, as_collection_instance, as_node_instance, as_linked_data]
)
def test_a_collider_is_met_as_it_looks(role, thing, same, make, tmp_path):
    scene = bpy.context.scene
    floor = scene.objects["Floor"]
    ground = make(floor, tmp_path)
    if ground != floor:
        scene.collection.objects.unlink(floor)
        ground.plausible.identity, ground.plausible.role = floor.plausible.identity, "COLLIDER"
        ground.plausible.surface.rolling_friction = floor.plausible.surface.rolling_friction
    cast(thing, role)
    ops.bake()
    same(thing)


@pytest.mark.parametrize("grounded", ["HOPPER", "PUPPET"])
def test_the_panel_is_told_that_a_collider_is_missing(scene, grounded):
    thing = cast(add_model(grounded), grounded)
    if grounded == "HOPPER":  # with no collider at all, it hops on the level where it stands
        add_floor(1).location.x = 5
    finish(live.refresh(scene))
    assert session.problems[thing.session_uid].lacks_collider
    scene.frame_end = 1_000_000
    finish(live.refresh(scene))
    assert not session.problems[thing.session_uid].lacks_collider
