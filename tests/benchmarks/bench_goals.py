"""Knock-downs, and one goal among hundreds of bodies. Solve is timed, and the bake is checked."""

import bpy
import numpy as np
from plausible.core.geometry import shapes
from support.blender import add_ball, add_goal, add_mesh, matrices, motion_of, take_of
from support.figures import Figure, empty_scene, timed
from support.prop_scenes import bowling, cubes_in_a_bin

SEEDS = range(10)
NAMED_PINS = (5, 7, 8, 10)  # as bowlers number them; the ball goes between the 1 and the 2
SIDE = 0.15  # metres, of the region for a cube of 10 cm


def solved(obj):
    """Returns the seconds that Solve takes, or infinity if it misses."""
    seconds, _ = timed(bpy.ops.plausible.solve)
    if take_of(obj).misses:
        return np.inf
    bpy.ops.plausible.bake()
    return seconds


def summary(name, seconds, limit=None):
    yield Figure(f"{name}, met", np.isfinite(seconds).sum(), f"of {len(seconds)}", at_least=9)
    yield Figure(f"{name}, median", np.median(seconds), "s")
    yield Figure(f"{name}, ninth of 10 seeds", sorted(seconds)[-2], "s", at_most=limit)


def lane_with(number, seed):
    scene = empty_scene(72)
    scene.plausible.seed = seed
    ball, pins, _ = bowling()
    pins.sort(key=lambda each: (round(each.location.x, 3), -each.location.y))
    for pin in pins:
        add_goal(pin, "STAY" if pin == pins[number - 1] else "TOPPLE")
    return ball, pins


def spare(number, seed, find_the_throw=False):
    ball, pins = lane_with(number, seed)
    if find_the_throw:
        ball.plausible.body.aim = "THROW"
    if np.isfinite(seconds := solved(ball)):
        first, last = np.array([matrices(each, [1, 72]) for each in pins]).swapaxes(0, 1)
        tilts = np.degrees(np.arccos(last[:, 2, 2].clip(-1, 1)))
        assert np.flatnonzero(tilts <= 45).tolist() == [number - 1]
        assert tilts[number - 1] < 10
        assert np.linalg.norm((last - first)[number - 1, :3, 3]) < 0.01
    return seconds


def pile(seed):
    scene = empty_scene(60)
    scene.plausible.seed = seed
    cubes, _ = cubes_in_a_bin(200, 6)
    bpy.ops.plausible.solve()
    return cubes, np.array([motion_of(each).positions[-1] for each in cubes])


def inside(obj, place, side=SIDE):
    region = add_mesh("Region", shapes.box((-side / 2,) * 3, (side / 2,) * 3), place)
    add_goal(obj, "INSIDE", target=region)
    if np.isfinite(seconds := solved(obj)):
        assert np.abs(matrices(obj, [60])[0, :3, 3] - place).max() < side / 2
    return seconds


def one_of_a_pile(seed, elsewhere):
    """The last cube that another take leaves 10 to 25 cm away must end there in this one."""
    cubes, ends = pile(seed)
    gaps = np.abs(ends - elsewhere).max(axis=1)
    chosen = np.flatnonzero((gaps > 0.1) & (gaps < 0.25))[-1 - seed]
    return inside(cubes[chosen], elsewhere[chosen])


def beside_a_pile():
    pile(0)
    ball = add_ball(location=(1.2, -1.2, 0.6), velocity=(0, 0.5, 0))
    ball.plausible.body.velocity_spread = 0.3
    yield Figure("200 cubes and a ball, with no goal", timed(bpy.ops.plausible.solve)[0], "s")
    place = motion_of(ball).positions[-1] + (0, 0.2, 0)
    yield Figure("The same, with a goal for the ball", inside(ball, place), "s")


def out_of_reach():
    cubes, ends = pile(0)
    region = add_mesh("Region", shapes.box((2, -0.1, 0), (2.2, 0.1, 0.2)))
    add_goal(cubes[ends[:, 2].argmax()], "INSIDE", target=region)
    seconds, _ = timed(bpy.ops.plausible.solve)
    assert take_of(cubes[0]).misses
    yield Figure("One of 200 cubes misses a region outside the bin", seconds, "s")
    ball, _ = lane_with(1, 0)
    seconds, _ = timed(bpy.ops.plausible.solve)
    assert take_of(ball).misses
    yield Figure("The head pin is not left standing, cures included", seconds, "s")


def measure():
    for number in NAMED_PINS:
        seconds = [spare(number, seed) for seed in SEEDS]
        yield from summary(f"Nine pins down and the {number} standing", seconds, 30)
        seconds = [spare(number, seed, find_the_throw=True) for seed in SEEDS]
        yield from summary("The same with Find the Throw", seconds, 30)
    elsewhere = pile(100)[1]
    seconds = [one_of_a_pile(seed, elsewhere) for seed in SEEDS]
    yield from summary("One of 200 cubes ends in a region of 15 cm", seconds)
    yield from beside_a_pile()
    yield from out_of_reach()
