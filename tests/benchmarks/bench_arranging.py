"""Ends Here: from the button to the keys, on the default workers. A wrong ending counts as never."""

import bpy
import numpy as np
from plausible.plausible_addon.systems.bodies import shape
from support.figures import Figure, empty_scene, timed
from support.layouts import add_table, add_text, end_errors, ends_here, mosaic, posed_can
from support.mesh_check import worst_overlap


def letters():
    add_text("PLAUSIBLE END")
    return ends_here()


def blocks():
    mosaic()
    return ends_here(last_frame=140)


def ninth_of_ten(name, build, last_frame, limit):
    seconds, errors = [], []
    for seed in range(10):
        scene, table = empty_scene(last_frame), add_table()
        scene.plausible.seed, layout = seed, build()
        shape._cache.shapes.clear()
        seconds.append(timed(bpy.ops.plausible.bake)[0])
        errors.append(end_errors(layout))
        is_clear = seed > 1 or worst_overlap(list(layout), [table], range(1, last_frame))[0] < 1
        if not (is_clear and errors[-1][0] < 0.001 and errors[-1][1] < 1):
            seconds[-1] = np.inf
    yield Figure(f"{name}, ninth of 10 seeds", sorted(seconds)[8], "s", at_most=limit)
    yield Figure(f"{name}, worst place", 1000 * np.max(errors, axis=0)[0], "mm", at_most=1)
    yield Figure(f"{name}, worst turn", np.max(errors, axis=0)[1], "degrees", at_most=1)


def measure():
    yield from ninth_of_ten("12 letters", letters, 96, 15)
    yield from ninth_of_ten("A can on its mark, on frame 60", posed_can, 72, 5)
    yield from ninth_of_ten("100 blocks", blocks, 144, 120)
