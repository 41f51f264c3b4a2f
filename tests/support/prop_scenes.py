"""Scenes of many props, shared by tests and benchmarks."""

import bpy
import numpy as np
from plausible.core.geometry import shapes

from .blender import add_mesh, key


def with_preset(obj, name):
    for each in bpy.context.selected_objects:
        each.select_set(False)
    obj.select_set(True)
    bpy.context.view_layer.objects.active = obj
    bpy.ops.plausible.apply_preset(name=name)
    return obj


def copies(original, places, turns=None):
    """The original takes the first place. They share its mesh, as Alt+D makes them."""
    objects = [original, *(original.copy() for _ in places[1:])]
    for index, (obj, place) in enumerate(zip(objects, places, strict=True)):
        obj.location = place
        if turns is not None:
            obj.rotation_euler = turns[index]
        if index:
            bpy.context.scene.collection.objects.link(obj)
    return objects


def add_slab(name, low, high):
    return with_preset(add_mesh(name, shapes.box(low, high)), "wood")


def cubes_in_a_bin(count, across, seed=0):
    """Cubes of 10 cm, turned at random, in layers of `across` by `across` over a bin."""
    half, random = 0.1 * across, np.random.default_rng(seed)
    walls = [add_slab("Floor", (-half - 1, -half - 1, -0.1), (half + 1, half + 1, 0))]
    for axis, side in np.ndindex(2, 2):
        low, high = np.array([(-half - 0.1,) * 2 + (0,), (half + 0.1,) * 2 + (2.0,)])
        (high if side else low)[axis] = -half if side else half
        walls.append(add_slab("Wall", low, high))
    layers, rows, columns = np.unravel_index(np.arange(count), (count, across, across))
    places = 0.18 * np.column_stack(
        [rows - (across - 1) / 2, columns - (across - 1) / 2, layers + 1]
    )
    cube = with_preset(add_mesh("Cube", shapes.box((-0.05,) * 3, (0.05,) * 3)), "box")
    return copies(cube, places, random.uniform(-np.pi, np.pi, (count, 3))), walls


def bowling():
    lane = add_slab("Lane", (-4, -3, -0.1), (5, 3, 0))
    profile = [(0, 0), (0.026, 0), (0.052, 0.06), (0.06, 0.115), (0.052, 0.17), (0.024, 0.25)]
    profile += [(0.032, 0.34), (0.02, 0.374), (0, 0.38)]
    pin = with_preset(add_mesh("Pin", shapes.lathe(profile, 16)), "pin")
    places = [(0.264 * row, 0.305 * (at - row / 2), 0) for row in range(4) for at in range(row + 1)]
    pins = copies(pin, places)
    ball = with_preset(add_mesh("Ball", shapes.sphere(0.108), (-2, 0.06, 0.108)), "bowling_ball")
    ball.plausible.body.velocity = (6, 0, 0)
    return ball, pins, lane


def far_keyed_colliders(count, last_frame):
    movers = []
    for index in range(count):
        x, y = 30 + index % 25, index // 25
        mover = add_mesh("Mover", shapes.box((-0.2,) * 3, (0.2,) * 3), role="COLLIDER")
        key(mover, "location", {1: (x, y, 0), last_frame: (x, y, 2)})
        movers.append(mover)
    return movers
