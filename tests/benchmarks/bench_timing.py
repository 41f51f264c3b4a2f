"""How well Speed keeps a take's path, and how often a bounce can be put on another frame."""

import bpy
import numpy as np
from plausible.core.bodies.directing.apexes import bounces_of
from support.blender import add_ball, add_floor, motion_of, take_of
from support.figures import Figure, empty_scene, timed
from support.prop_scenes import add_slab, with_preset

SEEDS = range(20)
SPEED = 1.2


def ball():
    return with_preset(add_ball(radius=0.033, location=(0, 0, 1), velocity=(1, 0.2, 0)), "tennis")


def die():
    obj = with_preset(add_slab("Die", (-0.008,) * 3, (0.008,) * 3), "die")
    obj.location, obj.plausible.body.velocity, obj.plausible.body.spin = (
        (0, 0, 0.3),
        (0.6, 0, 0),
        (9, 20, 5),
    )
    return obj


def solved(build, seed):
    empty_scene(72).plausible.seed = seed
    add_floor()
    bpy.context.view_layer.objects.active = obj = build()
    bpy.ops.plausible.solve()
    return obj


def path_change(build, seed):
    obj, times = solved(build, seed), np.linspace(0, 2.9, 300)
    before = motion_of(obj).positions_at(times)
    obj.plausible.body.speed = SPEED
    bpy.ops.plausible.solve()
    return np.linalg.norm(motion_of(obj).positions_at(times / SPEED) - before, axis=1).max()


def retimed(build, seed):
    """Returns whether it needed a cure, the frames by which it is off, the seconds, and the metres
    by which its path has moved."""
    obj = solved(build, seed)
    before, times = motion_of(obj), np.linspace(0, 2.5, 300)
    frame = round(1 + 24 * bounces_of(motion_of(obj))[0][1]) + 2
    seconds, _ = timed(lambda: bpy.ops.plausible.time_bounce(bounce=2, frame=frame))
    if is_cured := any("This was tried" in each.advice for each in take_of(obj).misses):
        bpy.ops.plausible.apply_cure()
    after = motion_of(obj)
    moves = np.linalg.norm(
        after.positions_at(after.start + times) - before.positions_at(times), axis=1
    )
    return is_cured, abs(1 + 24 * bounces_of(after)[0][1] - frame), seconds, moves.max()


def measure():
    for name, build in (("Ball", ball), ("Die", die)):
        changes = 1000 * np.array([path_change(build, seed) for seed in SEEDS])
        yield Figure(f"{name} at Speed {SPEED}, path moves by, median", np.median(changes), "mm")
        yield Figure(f"{name} at Speed {SPEED}, path moves by, worst", changes.max(), "mm")
        cured, off, seconds, moves = np.array([retimed(build, seed) for seed in SEEDS]).T
        label = f"{name}, second bounce 2 frames later"
        yield Figure(f"{label}, met", (off <= 0.2).sum(), f"of {len(off)}", at_least=len(off))
        yield Figure(f"{label}, after a cure", cured.sum(), f"of {len(off)}")
        yield Figure(f"{label}, path moves by, worst", 1000 * moves.max(), "mm")
        yield Figure(f"{label}, median", np.median(seconds), "s")
