"""Dice and coins in core."""

import numpy as np
from plausible.core.bodies.setup import Body, BodySetup
from plausible.core.bodies.shapes.hull import Hull
from plausible.core.geometry import dice, shapes
from plausible.core.geometry.convex import hull_triangles
from plausible.core.maths import rotations
from plausible.core.model.surface import Surface
from plausible.core.work import finish

from .sets import collider

PLASTIC = Surface(0.57, 0.6, 0.0, 0.02, np.radians(5), 0.1)
TABLE = collider(shapes.box((-3, -3, -0.1), (3, 3, 0)), Surface(0.88, 0.65), "Table", 99)
DICE = {
    n: finish(Hull.of("Die", v, finish(hull_triangles(v))))[0]
    for n in dice.SIDES
    for v in [dice.die(n).vertices]
}
COIN = finish(
    Hull.of("Coin", *shapes.lathe([(0, -0.001), (0.012, -0.001), (0.012, 0.001), (0, 0.001)], 24))
)[0]


def prop(hull, position, velocity=(0, 0, 0), spin=(0, 0, 0), number=0, turn=(0, 0, 0), **options):
    options = {"surface": PLASTIC, "stream": number + 1, "mass": 0.005, **options}
    orientation = tuple(rotations.from_turn(np.array(turn, dtype=float)))
    return Body(
        f"Prop {number}", hull.radius, tuple(position), tuple(velocity), tuple(spin), orientation,
        hull=hull, identity=number + 1, **options,
    )  # fmt: skip


def thrown(hull=DICE[6], number=0, y=0.0, **options):
    options = {"velocity_spread": 0.15, "spin_spread": 15.0, **options}
    return prop(hull, (0, y, 0.15), (0.6, 0, 0), (5, 20, 3), number, (0.3, 0.5, 0.1), **options)


def on_table(*bodies, end=4.0, colliders=(TABLE,), **options):
    return BodySetup(bodies, colliders, end, **options)


def corner_heights(run, world=0, body=0, count=4000):
    """Of the lowest corner, over the whole motion."""
    motion = run.motion(world, body)
    poses = motion.sample(
        np.linspace(motion.start, min(run.rest_times[world, body] + 0.01, motion.end), count)[
            :, None
        ]
    )
    return poses.to_world(run.setup.bodies[body].hull.solid.vertices)[..., 2].min(axis=1)


def real_tosses(path, max_tilt=0.0, **spreads):
    """A setup with every measured toss as a body of its own; and their last places and axes."""
    with np.load(path) as archive:
        tosses = [archive[name] for name in archive.files]
    half, inertia = 0.1048 / 2, 0.00081 / 0.37
    hull = finish(Hull.of("Cube", *shapes.box((-half,) * 3, (half,) * 3), moments=(inertia,) * 3))[
        0
    ]
    surface = Surface(0.125, 0.18, 0.0, 0.0, max_tilt, spreads.pop("restitution_spread", 0.0))
    everyone, bodies = tuple(range(1, len(tosses) + 1)), []
    for number, first in enumerate(each[0] for each in tosses):
        turn = first[:4] / np.linalg.norm(first[:4])
        bodies.append(
            prop(
                hull, first[4:7], first[10:], rotations.rotate(turn, first[7:10]), number,
                rotations.to_turn(turn), surface=surface, mass=0.37, passes=everyone, **spreads,
            )
        )  # fmt: skip
    floor = collider(shapes.box((-9, -9, -1), (9, 9, 0.0512 - half)), identity=999)
    lasts = np.array([each[-1] for each in tosses])
    return on_table(*bodies, colliders=(floor,)), lasts[:, 4:7], rotations.to_matrix(lasts[:, :4])


def face_up(frames):
    """Which of a cube's own six directions points up."""
    return np.concatenate([frames[..., 2, :], -frames[..., 2, :]], axis=-1).argmax(axis=-1)
