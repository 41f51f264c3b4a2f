"""Cluttered sets of convex solids, and a judge of baked meshes that shares no code with the audit."""

import bpy
import numpy as np
from mathutils import Euler
from plausible.core.geometry import shapes
from plausible.plausible_addon.systems.falling.examples import leaf_shape

from .blender import add_mesh, key, take_of
from .figures import empty_scene
from .sheets import add_page, make_swarm, shown

_PRECISION = 5e-5  # metres
_QUARTERS = [(0, 3, 5), (3, 1, 4), (5, 4, 2), (3, 4, 5)]  # of corners, and then middles of sides


def _turned(mesh, angles, place):
    return mesh[0] @ np.array(Euler(angles).to_matrix()).T + place, mesh[1]


def _block(size, place, angles=(0, 0, 0)):
    return _turned(shapes.box(-np.array(size) / 2, np.array(size) / 2), angles, place)


def _yard():
    return [
        _block((0.4, 0.35, 0.4), (-0.3, 0.25, 0.1)),
        _block((0.25, 0.25, 0.7), (0.3, 0.35, 0.15), (0, 0, 0.6)),
        _block((1.4, 0.04, 0.04), (0, -0.15, 0.35)),
        _turned(shapes.sphere(0.14, 16), (0, 0, 0), (0.25, -0.45, 0.14)),
    ]


def _table():
    legs = [_block((0.04, 0.04, 0.6), (x, y, 0.2)) for x in (-0.5, 0) for y in (-0.2, 0.2)]
    mug = shapes.lathe([(0, 0), (0.04, 0), (0.04, 0.1), (0, 0.1)], 12)
    return [
        *legs,
        _block((0.6, 0.5, 0.03), (-0.25, 0, 0.5)),
        _turned(mug, (0, 0, 0), (-0.2, 0.1, 0.51)),
        _block((0.5, 0.2, 0.03), (0.4, 0, 0.15), (0, 0.7, 0.4)),
    ]


def _spikes():
    cone = shapes.lathe([(0, -0.1), (0.1, -0.1), (0, 0.35)], 8)
    return [
        *(_turned(cone, (0, 0, 0), (x, 0.3, 0)) for x in (-0.4, 0, 0.4)),
        *(_block((0.015, 0.015, 0.7), (x, -0.1, 0.15)) for x in (-0.45, -0.15, 0.15, 0.45)),
        _block((0.2, 0.2, 0.2), (0, -0.45, 0.1), (0.8, 0.6, 0)),
    ]


SETS = {"yard": _yard, "table": _table, "spikes": _spikes}


def drop_among(name, seed, is_page, bends, count=1, fps=24):
    """Bakes four seconds of A4 pages or 6 cm leaves, in a gust if the seed is odd.

    Returns the solids, the object that shows the sheets, and the take's misses.
    """
    scene = empty_scene(4 * fps)
    scene.render.fps, scene.plausible.seed = fps, seed
    solids = [_block((40, 40, 1), (0, 0, -0.5)), *SETS[name]()]
    for each in solids:
        add_mesh("Solid", each, role="COLLIDER")
    place = (*np.random.default_rng(seed).uniform(-0.4, 0.4, 2), 1.2)
    sheet = add_page(place) if is_page else add_mesh("Leaf", leaf_shape(0.1, 0.06), place, "FALLER")
    sheet.plausible.faller.bends = bends
    if count > 1:
        make_swarm(sheet, count, height=1.2).scale = (2.5, 2.5, 1)
    if seed % 2:
        bpy.ops.object.effector_add(type="WIND", rotation=(0, np.pi / 2, seed))
        key(bpy.context.object.field, "strength", {2 * fps: 0.0, 2.5 * fps: 7.0, 3 * fps: 0.0})
    before = set(scene.objects)
    bpy.ops.plausible.bake()
    return solids, next(iter(set(scene.objects) - before), sheet), take_of(sheet).misses


def baked_depths(solids, obj):
    """Returns how many metres the evaluated mesh is inside a solid, where it moves on each frame."""
    scene, planes = bpy.context.scene, [_planes(*each) for each in solids]
    depths, before = [], np.inf
    for frame in range(scene.frame_start, scene.frame_end + 1):
        vertices, triangles = shown(frame, obj)
        moved, before = (vertices != before).any(axis=1), vertices
        corners = vertices[triangles[moved[triangles].any(axis=1)]]
        depths.append(max(_deepest(corners, *each) for each in planes))
    return np.array(depths)


def _planes(vertices, triangles):
    a, b, c = vertices[triangles].swapaxes(0, 1)
    normals = np.cross(b - a, c - a)
    lengths = np.linalg.norm(normals, axis=1)
    normals, a = (normals / np.maximum(lengths, 1e-12)[:, None])[lengths > 1e-9], a[lengths > 1e-9]
    normals *= np.sign(((a - vertices.mean(axis=0)) * normals).sum(axis=1))[:, None]
    return normals, (a * normals).sum(axis=1), vertices.min(axis=0), vertices.max(axis=0)


def _deepest(corners, normals, levels, low, high):
    """Branch and bound: no point of a triangle is further under a plane than a corner of it is."""
    for axis in (2, 1, 0):
        a, b, c = corners[..., axis].T
        least, most = np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)
        corners = corners[(most > low[axis]) & (least < high[axis])]
    best = 0.0
    while len(corners):
        depths = levels - corners @ normals.T
        best = max(best, depths.min(axis=2).max())
        corners = corners[depths.max(axis=1).min(axis=1) > best + _PRECISION]
        points = np.concatenate([corners, (corners + np.roll(corners, -1, axis=1)) / 2], axis=1)
        corners = points[:, _QUARTERS].reshape(-1, 3, 3)
    return best


def throw_past(axis, seed, speed=12.0, count=1, size=(0.21, 0.297), fps=24):
    """Bakes a second of sheets that are thrown along X at a 4 mm rod, which lies along an axis.

    Returns the take, and how many metres the rod ever gets inside each sheet's rim, between the
    frames too.
    """
    scene = empty_scene(fps)
    scene.render.fps, scene.plausible.seed = fps, seed
    rng, across = np.random.default_rng(seed), 3 - axis
    add_mesh("Rod", _block(np.where(np.arange(3) == axis, 40, 0.004), (0, 0, 0)), role="COLLIDER")
    place = np.array([-rng.uniform(0.3, 0.7), 0, 0])
    place[across] = rng.uniform(-0.6, 0.6) * min(size)
    sheet = add_page(place, size=size)
    sheet.rotation_euler = (np.pi / 2 * (axis == 1), 0, rng.uniform(0, np.pi) * (axis == 2))
    sheet.plausible.faller.bends, sheet.plausible.faller.velocity = False, (speed, 0, 0)
    if count > 1:
        emitter = make_swarm(sheet, count)
        emitter.location, emitter.scale = place, (0.5, 0.5, 1)
    before = set(scene.objects)
    bpy.ops.plausible.bake(allow_miss=True)
    baked = next(iter(set(scene.objects) - before), sheet)
    frames = np.arange(1, fps, 1 / 2 if count == 1 else 1)
    corners = np.array([shown(each, baked)[0] for each in frames]).reshape(len(frames), count, 4, 3)
    places = (corners[..., 0] + 1j * corners[..., across])[..., [0, 1, 3, 2]]
    places = np.linspace(places[:-1], places[1:], 200)
    sides = np.roll(places, -1, axis=-1) - places
    margins = (places * sides.conj()).imag / np.abs(sides)
    depths = np.maximum(margins.min(axis=-1), (-margins).min(axis=-1))
    return take_of(sheet), depths.max(axis=(0, 1)).clip(0)
