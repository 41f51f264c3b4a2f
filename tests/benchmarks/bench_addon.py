"""What the add-on costs: to enable, in a scene that does not use it, and to stop with Esc."""

import os
import subprocess
import sys
import tempfile
import time

import bpy
import numpy as np
import plausible
from plausible.plausible_addon import verbs
from plausible.plausible_addon.examples import examples
from support.blender import link
from support.figures import Figure, empty_scene, timed

ENABLE = """
import os, time, bpy, plausible
start = time.perf_counter()
plausible.register()
print(time.perf_counter() - start, flush=True)
os._exit(0)
"""


def enabling():
    with tempfile.TemporaryDirectory() as cache:
        environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": cache}
        first, *later = (
            1000 * float(subprocess.check_output([sys.executable, "-c", ENABLE], env=environment))
            for _ in range(6)
        )
    yield Figure("Enabling it, median", np.median(later), "ms", at_most=200)
    yield Figure("The first time, when Python compiles it", first, "ms")


def idling():
    def edit():
        for _ in range(500):
            moved.location.x += 0.01
            bpy.context.view_layer.update()

    empty_scene()
    moved = [link("Thing") for _ in range(200)][-1]
    enabled = min(timed(edit)[0] for _ in range(5))
    plausible.unregister()
    disabled = min(timed(edit)[0] for _ in range(5))
    plausible.register()
    return Figure(
        "Added to each edit of a scene that does not use it", 2000 * (enabled - disabled), "us"
    )


def longest_step(name):
    """Esc is heard between steps. The last one writes the keys, and is never interrupted."""
    scene = empty_scene()
    bpy.ops.plausible.add_example(name=name)
    times = [time.perf_counter(), *(time.perf_counter() for _ in verbs.bake(scene, scene.objects))]
    return np.diff(times).max(), time.perf_counter() - times[-1]


def measure():
    yield from enabling()
    yield idling()
    steps = {name: longest_step(name) for name in examples()}
    for column, (label, most) in enumerate(
        (("Longest wait for Esc", 0.5), ("Longest write", None))
    ):
        for name in sorted(steps, key=lambda each: -steps[each][column])[:3]:
            yield Figure(f"{label}: {name}", steps[name][column], "s", at_most=most)
