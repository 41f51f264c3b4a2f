"""Hollow, round, flat and assembled bodies, judged by the evaluated scene."""

import math

import bmesh
import bpy
import numpy as np
import pytest
from bpy import ops
from plausible.core.geometry import shapes
from plausible.core.work import finish
from plausible.plausible_addon.host.session import session
from plausible.plausible_addon.scene.shot import Shot
from plausible.plausible_addon.systems.bodies import system
from plausible.plausible_addon.systems.bodies.shape import read_shape
from plausible.plausible_addon.verbs.jobs import job_of
from plausible.plausible_addon.verbs.live import refresh
from support import solids
from support.blender import add_ball, add_floor, add_mesh, key, link, matrices, positions, take_of

pytestmark = pytest.mark.slow

pytest.importorskip("rapier3d")

ON_ITS_SIDE = (math.pi / 2, 0, 0)


@pytest.fixture(autouse=True)
def short_shot(scene):
    scene.frame_end = 30


def add_body(name, mesh, location, turn=(0, 0, 0)):
    obj = add_mesh(name, mesh, location, "BODY")
    obj.rotation_euler, obj.plausible.surface.restitution = turn, 0.2
    return obj


def add_peg():
    add_floor()
    return add_mesh("Peg", solids.cylinder(0.012, 0.2), (0, 0, 0.1), "COLLIDER")


def shape_of(obj, rules=1):
    shot = Shot(bpy.context.scene)
    shot.rules = rules
    return read_shape(shot, obj, 1)


def lowest_points(obj, frames=range(1, 31)):
    evaluated = obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
    points = np.array([(*each.co, 1) for each in evaluated.to_mesh().vertices])
    return (matrices(obj, frames)[:, 2] @ points.T).min(axis=1)


@pytest.mark.parametrize("height", [0.35, 0.1, 0.008], ids=["over", "round", "a little sunk"])
def test_a_ring_ends_round_its_peg(height):
    add_peg()
    ring = add_body("Ring", solids.torus(), (0.01, 0, height))
    ops.plausible.bake()
    end = positions(ring, [30])[0]
    assert math.hypot(*end[:2]) < 0.048
    assert end[2] == pytest.approx(0.01, abs=3e-4)
    assert lowest_points(ring).min() > -1e-3


def test_a_marble_rests_on_the_bottom_of_a_loose_mug():
    add_floor()
    mug = add_body("Mug", solids.mug(), (0, 0, 0))
    marble = add_ball("Marble", 0.008, (0.01, 0, 0.03), (0, 0, 0))
    marble.plausible.mass, marble.plausible.surface.restitution = 0.005, 0.2
    ops.plausible.bake()
    assert positions(marble, [30])[0, 2] == pytest.approx(solids.MUG_BOTTOM + 0.008, abs=2e-4)
    assert np.abs(positions(mug, range(1, 31))).max() < 2e-4


def test_threaded_links_hang():
    mesh = solids.torus(0.05, 0.01, 16, 8)
    places = [((0, 0, 1 - 0.08 * each), (math.pi / 2, 0, each * math.pi / 2)) for each in range(3)]
    top, *_, last = [add_body("Link", mesh, *each) for each in places]
    top.plausible.role = "COLLIDER"
    ops.plausible.bake()
    assert np.abs(positions(last, range(1, 31))[:, 2] - 0.84).max() < 0.005


@pytest.mark.parametrize(
    ("place", "sentence"),
    [
        ((0.07, 0, 0.1), "'Ring' starts buried in 'Peg'"),
        ((1, 0, 0), "'Ring' starts buried in 'Floor'"),
    ],
)
def test_a_start_deep_in_the_set_names_both(place, sentence):
    add_peg()
    add_body("Ring", solids.torus(), place)
    with pytest.raises(RuntimeError, match=sentence):
        ops.plausible.solve()


@pytest.mark.parametrize(
    ("first", "second", "place"),
    [
        (solids.mug(), shapes.sphere(0.008), (0, 0.038, 0.05)),
        (solids.torus(), solids.torus(), (0, 0, 0)),
        (
            shapes.box((-1, 0, 0), (1, 0.1, 0.1)),
            shapes.box((0, -1, 0), (0.1, 1, 0.1)),
            (0.7, 0.7, 0),
        ),
    ],
    ids=["a marble in a wall", "a duplicate", "planks that cross"],
)
def test_a_start_deep_in_another_body_names_both(first, second, place):
    add_floor().location.z = -1
    add_body("One", first, (0, 0, 0))
    add_body("Two", second, place)
    with pytest.raises(RuntimeError, match=r"'(One|Two)' and '(One|Two)' start inside each other"):
        ops.plausible.solve()


def test_without_the_wheel_automatic_uses_the_hull_and_mesh_is_refused(monkeypatch):
    monkeypatch.setattr(system, "engine_factory", lambda: None)
    add_floor()
    ring = add_body("Ring", solids.torus(), (0, 0, 0.02))
    ops.plausible.solve()
    assert "'Ring' is concave, but collides as its hull" in take_of(ring).notes[0]
    ring.plausible.body.shape = "MESH"
    with pytest.raises(RuntimeError, match="'Ring' needs Rapier"):
        ops.plausible.solve()


def test_a_die_with_pips_and_a_bevel_stays_a_hull():
    mesh = bmesh.new()
    bmesh.ops.create_cube(mesh, size=0.016)
    faces = list(mesh.faces)
    bmesh.ops.inset_individual(mesh, faces=faces, thickness=0.006, use_even_offset=True)
    bmesh.ops.inset_individual(mesh, faces=faces, thickness=0.0005, depth=-0.0015)
    die = link("Die", bpy.data.meshes.new("Die"), role="BODY")
    mesh.to_mesh(die.data)
    die.modifiers.new("Bevel", "BEVEL").width = 0.0003
    assert not shape_of(die).parts
    die.plausible.body.shape = "MESH"
    assert len(shape_of(die).parts) > 6


@pytest.mark.parametrize(
    ("mesh", "radius"),
    [(solids.cylinder(0.3, 0.2), 0.3), (solids.bottle(), 0.035), (solids.capsule(0.03, 0.1), 0.03)],
    ids=["wheel", "bottle", "capsule"],
)
def test_a_round_thing_rolls_without_hopping_or_slowing(scene, mesh, radius):
    scene.plausible.variability = 0
    floor, obj = add_floor(), add_body("Roller", mesh, (0, 0, radius), ON_ITS_SIDE)
    floor.plausible.surface.rolling_friction = obj.plausible.surface.rolling_friction = 0
    obj.plausible.body.velocity, obj.plausible.body.spin = (1, 0, 0), (0, 1 / radius, 0)
    ops.plausible.bake()
    path = positions(obj, range(1, 31))
    assert np.abs(np.diff(path[:, 0]) * 24 - 1).max() < 0.03
    assert np.abs(path[:, 2] - radius).max() < 4e-4


def test_a_bottle_that_lands_on_its_cap_does_not_sink():
    add_floor()
    mesh = solids.bottle()
    bottles = [add_body("Bottle", mesh, (e, 0, 0.4), (3.0, 0, 0)) for e in range(4)]
    for turn, each in enumerate(bottles):
        each.rotation_mode, each.rotation_euler.z = "ZXY", turn * math.pi / 2
    ops.plausible.bake()
    assert min(lowest_points(each).min() for each in bottles) > -1e-3


@pytest.mark.parametrize("has_mesh", [False, True], ids=["under an Empty", "under a mesh"])
def test_several_meshes_are_one_body(scene, has_mesh):
    add_floor()
    top = shapes.box((-0.2, -0.2, 0), (0.2, 0.2, 0.03))
    stool = (
        add_body("Stool", top, (0, 0, 0.4))
        if has_mesh
        else link("Stool", None, (0, 0, 0.4), "BODY")
    )
    group, leg = (
        link("Legs", location=(0, 0, -0.3)),
        shapes.box((-0.02, -0.02, 0), (0.02, 0.02, 0.3)),
    )
    legs = [add_mesh("Leg", leg, (x, y, 0)) for x in (-0.15, 0.15) for y in (-0.15, 0.15)]
    group.parent, stool.plausible.surface.restitution = stool, 0.1
    for each in legs:
        each.parent, each.plausible.collides = group, True
    ball = add_ball(location=(-0.5, 0, 0.05), velocity=(2.5, 0, 0))
    ops.plausible.bake()
    assert positions(stool, [30])[0, 2] == pytest.approx(0.3, abs=1e-3)
    assert min(lowest_points(each).min() for each in legs) > -1e-3
    assert positions(ball, [30])[0, 0] > 0.3
    assert finish(job_of(Shot(scene), stool)).is_fresh
    legs[0].location.x -= 0.01
    assert not finish(job_of(Shot(scene), stool)).is_fresh


def test_a_child_with_a_role_is_no_part_and_an_animated_one_is_named():
    parent = add_body("Tray", shapes.box((0, 0, 0), (1, 1, 0.1)), (0, 0, 1))
    child = add_mesh("Lid", shapes.box((0, 0, 1), (1, 1, 1.1)), role="COLLIDER")
    child.parent = parent
    alone = shape_of(parent).radius
    assert alone == pytest.approx(np.linalg.norm([0.5, 0.5, 0.05]))
    child.plausible.role = "NONE"
    assert shape_of(parent).radius > 0.85
    assert shape_of(parent, rules=0).radius == pytest.approx(alone)
    key(child, "location", {1: (0, 0, 0), 9: (0, 0, 1)})
    with pytest.raises(RuntimeError, match="'Lid' is animated"):
        ops.plausible.solve()


@pytest.mark.parametrize("kind", ["text", "curve", "plane", "card"])
def test_text_curves_and_cards_land_on_the_floor(kind):
    add_floor()
    if kind == "text":
        ops.object.text_add()
        bpy.context.object.data.size = 0.2
        bpy.context.object.data.body, bpy.context.object.data.extrude = "E", 0.02
    elif kind == "curve":
        ops.curve.primitive_bezier_circle_add(radius=0.08)
        bpy.context.object.data.bevel_depth = 0.01
    elif kind == "plane":
        ops.mesh.primitive_plane_add(size=0.1)
    else:
        ops.mesh.primitive_cube_add(size=1, scale=(0.085, 0.054, 0.0001))
    obj = bpy.context.object
    obj.location, obj.rotation_euler, obj.plausible.role = (0, 0, 0.15), (0.3, 0.2, 0), "BODY"
    obj.plausible.surface.restitution = 0.1
    ops.plausible.bake()
    lowest = lowest_points(obj)
    assert lowest.min() > (-2e-4 if kind in ("plane", "card") else -1e-3)
    assert lowest[-1] < 5e-4


def test_parts_are_drawn_on_request_where_the_mesh_is_and_change_no_take(scene):
    add_floor()
    vertices, triangles = solids.bottle()
    bottle = add_body("Bottle", (vertices, triangles), (1, 2, 0))
    ops.plausible.solve()
    bottle.plausible.body.show_parts = True
    finish(refresh(scene))
    outline = session.outlines[bottle.session_uid]
    points = outline.sketch.line_arrays[0]
    assert outline.label == "3"
    assert not session.stale
    assert points.min(axis=0) == pytest.approx(vertices.min(axis=0), abs=5e-4)
    assert points.max(axis=0) == pytest.approx(vertices.max(axis=0), abs=5e-4)
    bottle.plausible.body.show_parts = False
    finish(refresh(scene))
    assert not session.outlines


def test_copies_share_a_shape_and_a_mesh_that_differs_at_all_does_not():
    vertices, triangles = shapes.box((0, 0, 0), (1e-3, 2e-3, 3e-3))
    first, nudged = (add_body("Box", (vertices + e, triangles), (0, 0, 0)) for e in (0, 1e-11))
    copies = [add_body("Box", (vertices, triangles), (0, 0, 0), (e, 2 * e, 3)) for e in range(5)]
    for each in (first, nudged, *copies):
        each.scale = (0.7, 1.3, 100)
    assert all(shape_of(each) is shape_of(first) for each in copies)
    assert shape_of(nudged) is not shape_of(first)
