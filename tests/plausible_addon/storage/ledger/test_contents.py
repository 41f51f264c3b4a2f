"""Edits to the meshes, materials and nodes that a bake made are kept, and named."""

import bpy
import pytest
from plausible.plausible_addon.storage import ledger
from support import bakes
from support.bakes import ask_for_another_take, bake, build, clear
from support.blender import key, link, reopen


def made(thing, purpose):
    return next(e for e in ledger.made_objects(thing) if e["plausible_bake"] == purpose)


def paint(thing):
    thing.data.color_attributes.new("Paint", "FLOAT_COLOR", "POINT")
    return thing.data


def weigh(thing):
    thing.vertex_groups.new(name="Foam")
    return thing.data


def add_node(thing):
    tree = made(thing, "swarm").modifiers[0].node_group
    tree.nodes.new("GeometryNodeSetMaterial")
    return tree


def sculpt(thing):
    mesh = made(thing, "skin").data
    mesh.vertices[0].co.z += 0.01
    return mesh


def recolour(thing):
    material = made(thing, "skin").data.materials[0]
    material.diffuse_color = (1, 0, 1, 1)
    return material


@pytest.mark.parametrize(
    ("name", "edit"),
    [
        ("pond of shapes", paint),
        ("pond of shapes", weigh),
        ("swarm", add_node),
        ("skier", sculpt),
        ("skier", recolour),
    ],
)
def test_an_edited_block_outlives_another_take_and_clear(tmp_path, name, edit):
    thing = build(name)
    bake()
    edit(thing).name = "Mine"
    ask_for_another_take()
    notes = bake() + clear()
    assert sum("is kept as 'Mine'" in each for each in notes) == 1
    reopen(tmp_path / "shot.blend")
    assert "Mine" in [each.name for each in bakes.blocks()]
    assert not bakes.marked()


@pytest.mark.parametrize("name", ["pond", "pond of shapes", "swarm", "skier"])
def test_saving_and_reopening_is_no_edit(tmp_path, name):
    build(name)
    bake()
    reopen(tmp_path / "shot.blend")
    assert clear() == []


def test_strips_and_keyed_children_of_a_generated_rig_are_named(tmp_path):
    thing = build("skier")
    bake()
    rig, hat = made(thing, "figure"), link("Hat")
    rig.animation_data.nla_tracks.new().strips.new("Mine", 1, bpy.data.actions.new("Acting"))
    hat.parent = rig
    key(hat, "location", {1: (0, 0, 1)})
    notes = " ".join(clear())
    assert "'Acting' is kept" in notes and "'Hat' keeps its own keys" in notes
    reopen(tmp_path / "shot.blend")
    assert "Acting" in bpy.data.actions


def test_what_nodes_read_is_hidden_and_goes_even_from_a_scene(scene):
    thing = build("pond")
    bake()
    holder = made(thing, "storage")
    scene.collection.objects.link(holder)  # as appending does
    assert holder.hide_render
    clear()
    assert sorted(each.name for each in bpy.data.objects) == ["Cork", "Floor", "Thing"]
