"""Seeded random scenes of props, from Blender's own primitives."""

import bpy
import numpy as np
from plausible.core.geometry import shapes

from .blender import add_mesh, key
from .prop_scenes import with_preset

LAST_FRAME = 48
# Each makes an object about 1 across, and gives its proportions.
KINDS = {
    "Cube": ("cube", {"size": 1}, (1, 1, 1)),
    "Brick": ("cube", {"size": 1}, (1, 0.48, 0.3)),
    "Phone": ("cube", {"size": 1}, (1, 0.48, 0.055)),
    "Card": ("cube", {"size": 1}, (1, 0.64, 0.012)),
    "Rod": ("cylinder", {"radius": 0.5, "depth": 1}, (0.07, 0.07, 1)),
    "Can": ("cylinder", {"radius": 0.5, "depth": 1}, (0.55, 0.55, 1)),
    "Coaster": ("cylinder", {"radius": 0.5, "depth": 1}, (1, 1, 0.05)),
    "Cone": ("cone", {"radius1": 0.5, "depth": 1}, (0.8, 0.8, 1)),
    "Ball": ("uv_sphere", {"radius": 0.5, "segments": 16, "ring_count": 8}, (0.7, 0.7, 0.7)),
    "Pebble": ("ico_sphere", {"radius": 0.5, "subdivisions": 1}, (1, 0.7, 0.5)),
    "Ring": (
        "torus",
        {"major_radius": 0.42, "minor_radius": 0.08, "major_segments": 24, "minor_segments": 8},
        (1, 1, 1),
    ),
}


def random_scene(seed):
    """Returns the bodies, and the colliders with the floor first. The scene must be empty."""
    random, scene = np.random.default_rng(seed), bpy.context.scene
    scene.frame_end, scene.plausible.seed = LAST_FRAME, seed
    size = float(np.exp(random.uniform(np.log(0.04), np.log(0.8))))
    colliders = _random_set(random, size)
    alike = random.choice(list(KINDS)) if random.random() < 0.3 else None
    bodies = []
    for level in range(random.choice([1, 1, 2, 3, 5, 8])):
        name = str(alike or random.choice(list(KINDS)))
        primitive, options, proportions = KINDS[name]
        getattr(bpy.ops.mesh, f"primitive_{primitive}_add")(**options)
        obj, own = bpy.context.object, size * random.uniform(0.6, 1)
        obj.name, obj.scale = name, own * np.array(proportions)
        obj.location = size * np.array([*random.normal(0, 0.4, 2), 3 + 1.8 * level])
        obj.rotation_euler = random.uniform(-np.pi, np.pi, 3)
        obj.plausible.role, obj.plausible.mass = "BODY", 700 * np.prod(obj.scale)
        obj.plausible.surface.restitution = random.uniform(0.1, 0.8)
        obj.plausible.surface.friction = random.uniform(0.2, 0.9)
        obj.plausible.body.velocity = random.normal(0, 0.7 * size**0.5, 3)
        obj.plausible.body.spin = random.normal(0, 1.5 / size**0.5, 3)
        bodies.append(obj)
    return bodies, colliders


def _random_set(random, size):
    def solid(name, low, high):
        return add_mesh(name, shapes.box(size * np.array(low), size * np.array(high)))

    floors = (
        lambda: add_mesh("Plane", shapes.ground(80 * size)),
        lambda: solid("Slab", (-40, -40, -0.3), (40, 40, 0)),
        lambda: add_mesh("Grid", shapes.ground(40 * size, 40)),
    )
    found, extra = [floors[random.integers(len(floors))]()], random.integers(5)
    if extra == 1:
        found += [solid("Step", (-3, -3, 0), (0.3 - n, 3, 0.6 * (n + 1))) for n in range(3)]
    elif extra == 2:
        found.append(solid("Ramp", (-2, -2, -0.05), (2, 2, 0.05)))
        found[-1].location.z, found[-1].rotation_euler.y = size, random.uniform(0.1, 0.45)
    elif extra == 3:
        walls = np.array([((-2.2, -2.2, 0), (-2, 2.2, 2)), ((2, -2.2, 0), (2.2, 2.2, 2))])
        found += [solid("Wall", *each) for each in (*walls, *walls[..., [1, 0, 2]])]
    elif extra == 4:
        found.append(solid("Turntable", (-2, -2, 0), (2, 2, 0.3)))
        key(found[-1], "rotation_euler", {1: (0, 0, 0), LAST_FRAME: (0, 0, random.uniform(1, 4))})
    return [with_preset(each, "wood") for each in found]
