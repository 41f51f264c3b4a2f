"""Hard scenes of convex props in core, for either engine, and checks that use neither."""

from dataclasses import replace
from itertools import combinations

import numpy as np
from plausible.core.bodies.setup import Body
from plausible.core.bodies.shapes.hull import Hull
from plausible.core.geometry import shapes
from plausible.core.maths import rotations
from plausible.core.model.motion import Motion
from plausible.core.model.surface import Surface
from plausible.core.work import finish

from .dice import COIN, TABLE, on_table, prop
from .sets import collider

BLOCK = Surface(0.3, 0.6, 0.0, 0.02, np.radians(3), 0.1)
PLANE = replace(TABLE, vertices=shapes.ground(100)[0], triangles=shapes.ground(100)[1])
SLAB = collider(shapes.box((-50, -50, -0.002), (50, 50, 0)), TABLE.surfaces[0], "Slab", 99)


def box(*size):
    return finish(Hull.of("Box", *shapes.box(-np.array(size) / 2, np.array(size) / 2)))[0]


def cylinder(radius, height, sides):
    profile = [(0, -height / 2), (radius, -height / 2), (radius, height / 2), (0, height / 2)]
    return finish(Hull.of("Cylinder", *shapes.lathe(profile, sides)))[0]


THIN = {
    "phone": box(0.15, 0.07, 0.008),
    "coaster": cylinder(0.05, 0.003, 16),
    "plate": cylinder(0.12, 0.01, 24),
    "rod": box(0.3, 0.006, 0.006),
    "card": box(0.088, 0.063, 0.001),
}


def tossed(hull, floor, count=100, end=1.5):
    """Each toss is a body of its own, which passes through the others."""
    random, everyone = np.random.default_rng(2), tuple(range(1, count + 1))
    bodies = [
        prop(
            hull, (0, 0, 1.2), (0, 1, 0), random.uniform(-15, 15, 3), number,
            random.uniform(-3, 3, 3), mass=0.1, passes=everyone,
        )
        for number in range(count)
    ]  # fmt: skip
    return on_table(*bodies, colliders=(floor,), end=end)


def standing(hull, places, end=2.0, **options):
    bodies = [prop(hull, at, number=n, surface=BLOCK, mass=0.3) for n, at in enumerate(places)]
    return on_table(*bodies, end=end, **options)


def tower(count=10):
    return standing(box(0.1, 0.1, 0.1), [(0, 0, 0.05 + 0.1 * n) for n in range(count)])


def pyramid_of_cans(rows=3):
    places = [
        (0.068 * (n + row / 2), 0, 0.06 + 0.12 * row)
        for row in range(rows)
        for n in range(rows - row)
    ]
    return standing(cylinder(0.033, 0.12, 16), places)


def brick_wall(rows=4, columns=3):
    places = [
        (0.2 * (n + row % 2 / 2), 0, 0.03 + 0.06 * row)
        for row in range(rows)
        for n in range(columns - row % 2)
    ]
    return standing(box(0.2, 0.1, 0.06), places)


def overhang(share=0.9, count=4):
    """Each plank juts out by a share of what would just balance."""
    juts = np.cumsum([0, *(share * 0.1 / np.arange(count - 1, 0, -1))])
    return standing(box(0.2, 0.05, 0.02), [(x, 0, 0.01 + 0.02 * n) for n, x in enumerate(juts)])


def coins(count=4):
    bodies = [
        prop(
            COIN, (0.003 * np.cos(2.4 * n), 0.003 * np.sin(2.4 * n), 0.01 + 0.01 * n), number=n,
            turn=(0.1 * np.sin(n), 0.1 * np.cos(n), 0), surface=BLOCK,
        )
        for n in range(count)
    ]  # fmt: skip
    return on_table(*bodies, end=1.5)


def dominoes(count=12):
    """The first leans past its balance."""
    lean = np.radians(15)
    places = [(0.03 * n, 0, 0.024) for n in range(count)]
    setup = standing(box(0.008, 0.024, 0.048), places, 3.0, colliders=(PLANE,))
    place = (
        0.004 - 0.004 * np.cos(lean) + 0.024 * np.sin(lean),
        0,
        0.004 * np.sin(lean) + 0.024 * np.cos(lean),
    )
    turn = tuple(rotations.from_turn(np.array([0, lean, 0])))
    first = replace(setup.bodies[0], position=place, orientation=turn)
    return replace(setup, bodies=(first, *setup.bodies[1:]))


def riding(velocity=(0, 0, 0), spin=(0, 0, 0), end=2.0):
    """A box that starts with the speed of the board under it."""
    times, place = np.arange(0, end + 0.1, 1 / 24), np.array([0.3, 0, 0.025])
    turns = rotations.from_turn(np.outer(times, spin))
    board = replace(TABLE, motion=Motion.through(times, np.outer(times, velocity), turns))
    rider = prop(box(0.1, 0.08, 0.05), place, velocity + np.cross(spin, place), spin, surface=BLOCK)
    return on_table(rider, colliders=(board,), end=end)


def ball(number, radius, position, velocity=(0, 0, 0), mass=1.0, surface=BLOCK):
    return Body(
        f"Ball {number}", radius, tuple(position), tuple(velocity), mass=mass, surface=surface,
        identity=number + 1, stream=number + 1,
    )  # fmt: skip


def pushed_balls():
    """A paddle pushes one ball, and that another."""
    times = np.linspace(0, 1.5, 37)
    motion = Motion.through(times, np.outer(times, (0.4, 0, 0)))
    mesh = shapes.box((-0.15, -0.2, 0), (-0.1, 0.2, 0.2))
    paddle = collider(mesh, Surface(0.3, 0.3), "Paddle", 98, motion=motion)
    balls = (
        ball(0, 0.03, (0, 0, 0.03)),
        ball(1, 0.04, (0.1, 0, 0.04), surface=Surface(0.3, 0.6, 0, 0.1)),
    )
    return on_table(*balls, colliders=(TABLE, paddle), end=4.0, variability=0.0)


def heavy_on_light():
    """Ten kilograms drop on ten grams, in a tube that keeps them one above the other."""
    tube = collider(shapes.lathe([(0.08, 0), (0.08, 1)], 12), Surface(0.4, 0.5), "Tube", 98)
    balls = ball(0, 0.07, (0.002, 0, 0.07), mass=0.01), ball(1, 0.07, (0, 0.003, 0.4), mass=10.0)
    return on_table(*balls, colliders=(TABLE, tube))


def in_empty_space(gravity):
    book = prop(box(0.24, 0.16, 0.03), (0, 0, 0), spin=(0.1, 10, 0.1))
    return on_table(book, colliders=(), end=2.0, gravity=gravity)


def sample_times(motion, between=3):
    """Its knots, and some times between each two."""
    knots = np.arange(len(motion.times))
    return np.interp(np.arange(0, knots[-1] + 1e-9, 1 / (between + 1)), knots, motion.times)


def corners_at(run, body, times, world=0):
    """(times, corners, 3) in the world."""
    poses = run.motion(world, body).sample(np.asarray(times)[:, None])
    return poses.to_world(run.setup.bodies[body].shape.corners)


def depth_in_floor(run, world=0):
    """The most by which any corner is ever below zero."""
    return -min(
        corners_at(run, body, sample_times(run.motion(world, body)), world)[..., 2].min()
        for body in range(len(run.setup.bodies))
    )


def largest_move(run, since=0.0):
    """The furthest that any corner gets from where it was."""
    times = np.linspace(since, run.setup.end, 100)
    paths = [corners_at(run, body, times) for body in range(len(run.setup.bodies))]
    return max(np.linalg.norm(each - each[0], axis=-1).max() for each in paths)


def deepest_overlap(run, times, world=0):
    """Of any two hulls, by trying every face and every pair of edges as a separating axis."""
    bodies, deepest = run.setup.bodies, -np.inf
    poses = [run.motion(world, body).sample(times) for body in range(len(bodies))]
    for pair in combinations(range(len(bodies)), 2):
        apart = np.linalg.norm(poses[pair[0]].positions - poses[pair[1]].positions, axis=1)
        near = apart < sum(bodies[each].radius for each in pair)
        if not near.any():
            continue
        corners, normals, edges = [], [], []
        for each in pair:
            solid = bodies[each].hull.solid
            turns = rotations.to_matrix(poses[each].orientations[near]).transpose(0, 2, 1)
            corners.append(solid.vertices @ turns + poses[each].positions[near, None])
            normals.append(solid.normals @ turns)
            edges.append(_directions(solid) @ turns)
        across = np.cross(edges[0][:, :, None], edges[1][:, None]).reshape(near.sum(), -1, 3)
        axes = np.concatenate([*normals, across], axis=1)
        lengths = np.linalg.norm(axes, axis=-1)
        first, second = (axes @ each.transpose(0, 2, 1) for each in corners)
        overlaps = np.minimum(first.max(2) - second.min(2), second.max(2) - first.min(2))
        overlaps = np.where(lengths > 1e-6, overlaps / (lengths + 1e-30), np.inf)
        deepest = max(deepest, overlaps.min(axis=1).max())
    return deepest


def _directions(solid):
    spans = np.subtract(*solid.vertices[solid.edges.T])
    spans /= np.linalg.norm(spans, axis=1, keepdims=True)
    return spans[np.unique((np.abs(spans @ spans.T) > 1 - 1e-9).argmax(axis=1))]
